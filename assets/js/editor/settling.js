// @ts-check
// The urgent findings that the Sign dialog asks about, one by one.

import { button, el } from "../dom.js";
import { findingNamed } from "../state.js";
import { capital } from "../words.js";
import { answers } from "./inspector.js";

/** @typedef {import("./typed.js").Line} Line */

/** @type {Record<string, string>} */
const KEYS = { "+": "+", "=": "+", "-": "-" };

/**
 * A key answers the first question only, and a held key answers no second one.
 * @param {KeyboardEvent & {currentTarget: HTMLElement}} event
 */
function answerFirst(event) {
  if (!(event.key in KEYS) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  /** @type {?HTMLElement} */
  const answer = event.currentTarget.querySelector(`[data-answer="${KEYS[event.key]}"]`);
  if (!event.repeat) answer?.click();
}

/** @type {(name: string) => string} */
const why = (name) => (findingNamed(name)?.needs_look ? "The model could not rule it out" : "The draft denies it, but the model does not assess it");

/**
 * @param {string[]} names
 * @param {Line[]} marks
 * @param {(work: () => Promise<unknown>) => Promise<unknown>} around Is given the work of an answer.
 * @param {(line: Line) => void} rewrite
 */
export const questions = (names, marks, around, rewrite) =>
  el(
    "section",
    { class: "callout warn settle", "aria-label": "Findings to settle", tabindex: -1, onkeydown: answerFirst },
    el("p", {}, "Look at the images, and settle each before you sign. ", names.length > 0 && [el("kbd", {}, "+"), " or ", el("kbd", {}, "-"), " answers the first."]),
    el(
      "ul",
      { class: "rows" },
      names.map((name) => el("li", {}, el("span", {}, el("strong", {}, capital(name)), el("small", {}, why(name))), answers(name, around))),
      marks.map((line) => el("li", {}, el("span", {}, `${capital(line.section)}: “${line.text}”`), button("Rewrite", () => rewrite(line)))),
    ),
  );
