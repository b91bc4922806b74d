// @ts-check
// Where the reader names their findings, by clicking or by typing "left effusion".

import { button, el, fill, iconButton, press } from "../dom.js";
import { capital } from "../words.js";

/** @import { Calls, Term } from "./types.js" */

/** As the patient's sides lie on the screen. */
const SIDES = { right: "Right", bilateral: "Both", left: "Left" };
/** @type {Record<string, string>} */
const TYPED_SIDES = { right: "right", rt: "right", left: "left", lt: "left", bilateral: "bilateral", both: "bilateral" };
const GROUPS = ["lungs", "pleura", "heart", "mediastinum", "diaphragm", "bones", "devices"];

/**
 * The whole name comes first, then those in which a word starts so.
 * @type {(typed: string, terms: Term[]) => { side: ?string, matches: Term[] }}
 */
function understood(typed, terms) {
  const all = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const words = all.filter((word) => !Object.hasOwn(TYPED_SIDES, word));
  const rank = (/** @type {Term} */ { name }) => (name === words.join(" ") ? 0 : ` ${name}`.includes(` ${words[0]}`) ? 1 : 2);
  const matches = words.length ? terms.filter(({ name }) => words.every((word) => name.includes(word))) : [];
  return { side: TYPED_SIDES[all.find((word) => !words.includes(word))] ?? null, matches: matches.sort((a, b) => rank(a) - rank(b)) };
}

/**
 * @param {Term[]} terms
 * @param {Calls} calls It is changed in place.
 * @param {() => void} changed
 */
export function callsForm(terms, calls, changed) {
  const box = el("input", { type: "search", "aria-label": "Type a finding", placeholder: "Type a finding, such as left effusion (/)", autocomplete: "off", spellcheck: "false" });
  const chips = new Map(terms.map((term) => [term, button(capital(term.name), () => toggle(term), { class: "chip" })]));
  const groups = GROUPS.map((group) =>
    el("div", { class: "group" }, el("h3", {}, group), el("div", { class: "chips" }, terms.filter((term) => term.group === group).map((term) => chips.get(term)))),
  );
  const unknown = el("p", { class: "muted" }, "No finding of the list has this name.");
  const named = el("ul", { class: "rows named scroll", "aria-label": "Your findings" });
  const lacksSide = (/** @type {Term} */ term) => term.needs_side && calls[term.name] === null;

  /** A side that was typed goes with the finding that is clicked. @param {Term} term */
  function toggle({ name, sides }) {
    const { side } = understood(box.value, terms);
    if (name in calls) delete calls[name];
    else calls[name] = sides.includes(side) ? side : null;
    box.value = "";
    refresh();
    named.lastElementChild?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Term} term */
  function row(term) {
    const { name, sides } = term;
    const choose = (/** @type {string} */ side) => () => {
      calls[name] = calls[name] === side ? null : side;
      refresh();
    };
    const buttons = Object.entries(SIDES)
      .filter(([side]) => sides.includes(side))
      .map(([side, text]) => button(text, choose(side), { "aria-pressed": String(calls[name] === side), "data-key": `${name} ${side}`, class: lacksSide(term) && "attention" }));
    const segments = el("div", { class: "segments", role: "group", title: "The patient's side" }, buttons);
    return el("li", { "aria-label": capital(name) }, el("span", {}, capital(name)), buttons.length > 0 && segments, iconButton("close", `Remove ${name}`, () => toggle(term)));
  }

  function refresh() {
    const { side, matches } = understood(box.value, terms);
    const filters = box.value.trim().split(/\s+/).filter(Boolean).length > (side ? 1 : 0);
    for (const [term, chip] of chips) {
      press(chip, term.name in calls);
      chip.hidden = filters && !matches.includes(term);
      chip.classList.toggle("first", term === matches[0]);
    }
    for (const group of groups) group.hidden = !group.querySelector(".chip:not([hidden])");
    unknown.hidden = !filters || matches.length > 0;
    fill(named, Object.keys(calls).map((name) => row(terms.find((term) => term.name === name))));
    changed();
  }

  /** Takes what is typed, and says whether nothing is left in the box. */
  function takeTyped() {
    const { side, matches: [term] } = understood(box.value, terms);
    if (!term) return !box.value.trim();
    const [earlier, given] = [calls[term.name], term.sides.includes(side) ? side : null];
    calls[term.name] = earlier && given && earlier !== given && term.sides.includes("bilateral") ? "bilateral" : (given ?? earlier ?? null);
    box.value = "";
    refresh();
    return true;
  }

  box.oninput = refresh;
  box.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && !event.isComposing && takeTyped());
  return { nodes: [el("div", { class: "asking" }, box), el("div", { class: "stack scroll" }, groups, unknown), named], box, refresh, takeTyped, sideless: () => terms.find(lacksSide) };
}
