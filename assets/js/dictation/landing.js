// @ts-check
// Dictated words in the report's fields.

import { change } from "../editor/editor.js";
import { areaOf } from "../editor/fields.js";
import { withText } from "../editor/sentences.js";
import { selectField } from "../editor/starter-macros.js";
import { notify } from "../notices.js";
import { state, watch } from "../state.js";

/** @typedef {{kind: "text" | "section" | "macro" | "scratch", value: string}} Step */
/** @typedef {import("../editor/starter-macros.js").Macro} Macro */

/** @type {{section: string, text: string, replaced: string}[]} */
let landed = [];

/** @type {(section: string) => HTMLTextAreaElement} */
const field = (section) => /** @type {HTMLTextAreaElement} */ (areaOf(section));

/** @type {(section: string, text: string, start: number, end: number) => void} */
function write(section, text, start, end) {
  field(section).setRangeText(text, start, end, "end");
  change(withText(state.edit, section, field(section).value));
}

/**
 * Whisper makes a sentence of every recording, though it may only fill a gap in one.
 * @type {(words: string, before: string, after: string) => string}
 */
function fitted(words, before, after) {
  const startsSentence = /(^|[.?!\n]) *$/.test(before.slice(-8));
  const cased = startsSentence ? words.replace(/^\p{Ll}/u, (first) => first.toUpperCase()) : words.replace(/^\p{Lu}(?=\p{Ll}| )/u, (first) => first.toLowerCase());
  return /^ *[\p{Ll}.,;:)]/u.test(after) ? cased.replace(/\.$/, "") : cased;
}

/** @type {(section: string, words: string, isMacro?: boolean) => void} */
function insert(section, words, isMacro = false) {
  const { value, selectionStart, selectionEnd: end } = field(section);
  const isMark = /^[.,;:?)]/.test(words);
  // A spoken mark takes the place of the full stop that ended the last recording.
  const start = isMark ? value.slice(0, selectionStart).replace(/\.? ?$/, "").length : selectionStart;
  const [before, after] = [value.slice(0, start), value.slice(end)];
  const lead = /[^\s(]/.test(before.slice(-1)) && !isMark && !words.startsWith("\n") ? " " : "";
  const trail = /^[\p{L}\p{N}[]/u.test(after) && !words.endsWith("\n") ? " " : "";
  const text = lead + (isMacro ? words : fitted(words, before, after)) + trail;
  landed.push({ section, text, replaced: value.slice(start, end) });
  write(section, text, start, end);
  if (isMacro) selectField(field(section), start, start + text.length);
}

function takeBack() {
  const last = landed.pop();
  const area = last && field(last.section);
  const before = area?.value.lastIndexOf(last.text, area.selectionStart) ?? -1;
  if (before < 0) return notify("Nothing was scratched: no dictated words stand unchanged before the cursor.", { kind: "warn" });
  write(last.section, last.replaced, before, before + last.text.length);
}

/** @param {string} section */
export function goToEndOf(section) {
  const area = field(section);
  area.focus();
  area.setSelectionRange(area.value.length, area.value.length);
}

/**
 * Gives the section in which the steps ended.
 * @type {(steps: Step[], section: string, macros: Macro[]) => string}
 */
export function land(steps, section, macros) {
  for (const { kind, value } of steps) {
    if (kind === "section") goToEndOf((section = value));
    else if (kind === "scratch") takeBack();
    else if (kind === "macro") insert(section, macros.find(({ name }) => name === value).text, true);
    else insert(section, value);
  }
  return section;
}

export function setUpLanding() {
  watch(["study"], () => {
    landed = [];
  });
}
