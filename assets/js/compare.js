// Cases pinned beside the open one, and their reports side by side.

import { post } from "./api.js";
import { $, button, el, fill, iconButton } from "./dom.js";
import { addSentence } from "./editor/editor.js";
import { notify } from "./notices.js";
import { markedIn, presentIn, state, update, watch } from "./state.js";
import { capital, joined } from "./words.js";

const MOST_PINS = 3;

export const isPinned = (other) => state.pins.some((pin) => pin.id === other.id);

export function togglePin(other) {
  if (isPinned(other)) update({ pins: state.pins.filter((pin) => pin.id !== other.id) });
  else if (state.pins.length < MOST_PINS) update({ pins: [...state.pins, other] });
  else notify(`Up to ${MOST_PINS} cases can be pinned. Unpin one first.`, { kind: "warn" });
}

/** Ends the comparison, or starts one with the latest earlier study, else with the nearest case. */
export function toggleComparison() {
  const candidates = [...(state.study?.earlier ?? []), ...state.neighbours];
  update({ pins: state.pins.length ? [] : candidates.slice(0, 1) });
}

export async function pinContrast(finding) {
  const { study } = state;
  const nearest = async (relation, word) => {
    const [other] = await post(`cases/${study.id}/similar`, { k: 1, [relation]: [finding] });
    if (!other) notify(`The library has no case ${word} ${finding}.`, { kind: "warn" });
    return other && { ...other, subtitle: `Nearest ${word} ${finding}` };
  };
  const pins = await Promise.all([nearest("having", "with"), nearest("lacking", "without")]);
  if (study === state.study) update({ pins: pins.filter(Boolean) });
}

function copy({ section, text, cautions }) {
  if (!addSentence(section, text)) return;
  if (!cautions.length) return notify(`Copied into ${capital(section)}.`);
  notify(`Copied, but check it: it has ${cautions.join(" and ")} from another report.`, { kind: "warn", details: [text] });
}

/** `notes` say what is still open, which must not pass for "No findings". */
function chips(findings, compared, notes = []) {
  const chip = (name) => {
    const isShared = compared.includes(name);
    return el("li", { class: `chip ${isShared ? "shared" : "differing"}`, title: isShared ? "Shared" : "Differs" }, `${isShared ? "=" : "≠"} ${name}`);
  };
  const all = [...notes.map((note) => el("li", { class: "look" }, note)), ...findings.map(chip)];
  return el("ul", { class: "chips" }, all.length ? all : el("li", { class: "muted" }, "No findings"));
}

const paragraphs = (contentOf) =>
  ["findings", "impression"].map((section) => el("p", {}, el("b", {}, `${capital(section)} `), contentOf(section)));

function pinColumn(pin, present) {
  const sentence = (line, index) => [
    el(
      "span",
      {
        role: "button",
        tabindex: 0,
        class: line.cautions.length ? "copy caution" : "copy",
        title: joined("Copy into the draft", ...line.cautions.map((caution) => `has ${caution}`)),
        "data-key": `${pin.id} ${line.section} ${index}`,
        onclick: ({ detail }) => detail > 1 || copy(line),
        onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), copy(line)),
      },
      line.text,
    ),
    " ",
  ];
  return el(
    "article",
    { "aria-label": pin.title },
    el(
      "header",
      {},
      el("strong", { class: pin.named && "identifying" }, pin.title),
      el("span", { class: pin.earlier ? "muted identifying" : "muted" }, pin.subtitle),
      pin.unsigned && el("span", { class: "muted" }, pin.tags[0]),
      iconButton("close", `Unpin ${pin.title}`, () => togglePin(pin), { "data-key": pin.id }),
    ),
    el("div", { class: "scroll" }, chips(pin.findings, present, pin.notes), paragraphs((section) => pin.sentences.filter((line) => line.section === section).map(sentence))),
  );
}

function showOwnReport() {
  const body = $("comparison").querySelector(".own");
  if (!body) return;
  const { sections } = state.edit ?? state.record;
  const notes = state.analysis?.findings.length ? markedIn(state.analysis).map((name) => `Look for ${name}`) : ["Not analysed"];
  fill(body, chips(presentIn(state.analysis), state.pins.flatMap((pin) => pin.findings), notes), paragraphs((section) => sections[section]));
}

function showComparison() {
  const { pins } = state;
  $("comparison").hidden = !pins.length;
  $("room").dataset.pins = pins.length;
  const heading = el("header", {}, el("strong", {}, "This case"), el("span", { class: "muted" }, "= shared, ≠ differs"), button("End", toggleComparison, { class: "quiet", "aria-label": "End the comparison" }));
  const own = el("article", { "aria-label": "This case" }, heading, el("div", { class: "own scroll" }));
  fill($("comparison"), pins.length > 0 && [own, pins.map((pin) => pinColumn(pin, presentIn(state.analysis)))]);
  showOwnReport();
}

export function setUpComparison() {
  watch(["pins", "analysis"], showComparison);
  watch(["edit"], showOwnReport);
}
