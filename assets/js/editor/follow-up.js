// @ts-check
// What has changed since the patient's last study. Only the reader says so, never the model.

import { $, button, el, fill } from "../dom.js";
import { isEditable, state, watchValues } from "../state.js";
import { capital } from "../words.js";
import { addSentence, change } from "./editor.js";
import { locate, withoutLine } from "./sentences.js";

/** @typedef {import("./typed.js").Finding} Finding */
/** @typedef {Record<string, string>} Sentences By change, such as "worse". */

/** @type {Record<string, string>} */
const KEYS = { new: "n", improved: "i", worse: "w", unchanged: "u", resolved: "r", removed: "r" };

/** @type {(earlier?: {subtitle: string}) => string} */
export const comparisonWith = (earlier) => (earlier ? `Chest radiograph of ${earlier.subtitle}.` : "");

/**
 * The Comparison of a report that nobody has written in yet.
 * @template {{sections: Record<string, string>}} Edit
 * @param {Edit} edit
 * @param {{edited: boolean}} record
 * @param {{subtitle: string}} [earlier]
 * @returns {Edit}
 */
export const withComparison = (edit, record, earlier) =>
  earlier && !record.edited && !edit.sections.comparison
    ? { ...edit, sections: { ...edit.sections, comparison: comparisonWith(earlier) } }
    : edit;

/** @type {() => [string, Sentences][]} */
function offers() {
  const before = isEditable() && state.study.earlier[0]?.changes;
  if (!before) return [];
  /** @type {Finding[]} */
  const findings = state.analysis?.findings ?? [];
  const added = findings.filter(({ name, present }) => present && !(name in before));
  /** @type {(finding: Finding) => [string, Sentences]} */
  const asNew = ({ name, side, status }) => [name, { new: `${["New", status === "uncertain" && "possible", side, name].filter(Boolean).join(" ")}.` }];
  return [...Object.entries(before), ...added.map(asNew)];
}

/** @type {(sentences: Sentences) => string | undefined} */
const written = (sentences) => Object.values(sentences).find((text) => locate(state.edit.sections.findings, text) >= 0);

/**
 * Choosing the same change again takes its sentence out.
 * @type {(sentences: Sentences, chosen: string) => void}
 */
function choose(sentences, chosen) {
  const [text, earlier] = [sentences[chosen], written(sentences)];
  if (text === earlier) change(withoutLine(state.edit, { section: "findings", text }));
  else addSentence("findings", text, earlier);
}

/** @type {(offer: [string, Sentences], index: number) => HTMLElement} */
function row([name, sentences], index) {
  function onkeydown(/** @type {KeyboardEvent} */ event) {
    const chosen = Object.keys(sentences).find((each) => KEYS[each] === event.key.toLowerCase());
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.values(KEYS).includes(event.key.toLowerCase())) return;
    // These letters are also shortcuts of the room, such as N for the next case.
    event.stopPropagation();
    event.preventDefault();
    if (!chosen) return;
    choose(sentences, chosen);
    ($("follow-up").querySelectorAll("li")[index + 1]?.querySelector("button") ?? $("sign")).focus();
  }
  const choice = (/** @type {[string, string]} */ [chosen, text]) =>
    button(capital(chosen), () => choose(sentences, chosen), {
      "aria-label": `${capital(name)}: ${chosen}`,
      "aria-pressed": String(written(sentences) === text),
      "data-key": `${name} ${chosen}`,
      title: `${text} (${KEYS[chosen].toUpperCase()})`,
    });
  return el("li", { onkeydown }, el("span", {}, capital(name)), Object.entries(sentences).map(choice));
}

function showOffers() {
  const rows = offers().map(row);
  $("follow-up").hidden = !rows.length;
  fill($("follow-up"), rows.length > 0 && [el("h3", {}, "Since ", el("span", { class: "identifying" }, state.study.earlier[0].subtitle)), el("ul", {}, rows)]);
}

export const focusFollowUp = () => $("follow-up").querySelector("button")?.focus();

export function setUpFollowUp() {
  watchValues(() => [state.study, JSON.stringify(offers().map((offer) => [offer, written(offer[1])]))], showOffers);
}
