// The five text areas. Behind each lies a copy of its text, which carries the marks and sets the height.

import { $, el, fill } from "../dom.js";
import { isEditable, presentIn, state, update, watch } from "../state.js";
import { change, redo, undo } from "./editor.js";
import { draftedAs, isMark, locate, withText } from "./sentences.js";

export const SECTIONS = ["indication", "comparison", "technique", "findings", "impression"];

export const areaOf = (section) => $(`text-${section}`);

const ANCHOR_LENGTH = 120;

let lastSection = "findings";
let selected = null;

function linesOf(section) {
  const text = state.edit?.sections[section];
  return (state.edit?.placed ?? [])
    .filter((line) => line.section === section)
    .map((line) => ({ line, start: text.indexOf(line.text) }))
    .filter(({ start }) => start >= 0)
    .sort((a, b) => a.start - b.start);
}

function marked(section, text) {
  const present = presentIn(state.analysis);
  const parts = [];
  let done = 0;
  for (const { line, start } of linesOf(section).filter(({ line }) => !line.denies)) {
    if (start < done) continue;
    const kinds = [
      line.needs_confirmation && isEditable() && "confirm",
      isMark(line) ? "look" : line.findings.some((finding) => present.includes(finding)) && "abnormal",
      line.key === selected?.key && section === selected.section && "selected",
    ];
    parts.push(text.slice(done, start), el("mark", { class: kinds.filter(Boolean).join(" ") }, line.text));
    done = start + line.text.length;
  }
  return [parts, text.slice(done), "\n"];
}

function showText() {
  const sections = (state.edit ?? state.record)?.sections;
  for (const section of SECTIONS) {
    const [area, text] = [areaOf(section), sections?.[section] ?? ""];
    if (area.value !== text) setKeepingCaret(area, text);
    area.readOnly = !isEditable();
    area.disabled = !sections;
    fill(area.previousElementSibling, marked(section, text));
  }
}

/** Replaces only the part that differs, so a redraft does not move the caret of someone who is typing. */
function setKeepingCaret(area, text) {
  const old = area.value;
  let [start, tail] = [0, 0];
  while (start < old.length && old[start] === text[start]) start++;
  while (tail < Math.min(old.length, text.length) - start && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const [caret, length] = [area.selectionStart, area.selectionEnd - area.selectionStart];
  area.setRangeText(text.slice(start, text.length - tail), start, old.length - tail, "preserve");
  if (caret <= start || caret >= old.length - tail) return;
  // The text changed on both sides of the caret, which goes back behind the words that it followed.
  for (let from = Math.max(caret - ANCHOR_LENGTH, 0); from < caret; from++) {
    const found = text.indexOf(old.slice(from, caret));
    const at = found + caret - from;
    if (found >= 0) return area.setSelectionRange(at, text.startsWith(old.slice(caret, caret + length), at) ? at + length : at);
  }
}

function showSelection() {
  const line = selected && state.edit?.placed.find(({ key, section }) => key === selected.key && section === selected.section);
  const drafted = line && draftedAs(state.edit, line);
  update({ sentence: drafted ? { ...drafted, line } : null });
  showText();
}

function followCaret(section) {
  const caret = areaOf(section).selectionStart;
  const under = linesOf(section).findLast(({ line, start }) => start <= caret && caret <= start + line.text.length);
  lastSection = section;
  if (under?.line === selected) return;
  selected = under?.line;
  showSelection();
}

/** Whether the caret ends an unfinished sentence, right in front of one of the model's. */
export const isTypingIntoLine = () =>
  (state.edit?.placed ?? []).some(({ section, text }) => {
    const area = areaOf(section);
    return area === document.activeElement && area.value.slice(area.selectionEnd).trimStart().startsWith(text) && locate(area.value, text) < 0;
  });

/** Selects the line, so that typing replaces it. */
export function selectLine({ section, text }) {
  const area = areaOf(section);
  const start = area.value.indexOf(text);
  area.focus();
  area.setSelectionRange(start, start + text.length);
  followCaret(section);
}

export function insertAtCaret(text, section = lastSection) {
  areaOf(section).focus();
  replaceAtCaret(text, section, 0);
}

export function replaceAtCaret(text, section, replacing) {
  const area = areaOf(section);
  const { selectionStart: start, selectionEnd: end } = area;
  const gap = /\S/.test(area.value[start - replacing - 1] ?? "") ? " " : "";
  area.setRangeText(gap + text, start - replacing, end, "end");
  change(withText(state.edit, section, area.value));
}

export function setUpFields() {
  for (const section of SECTIONS) {
    const area = areaOf(section);
    area.addEventListener("input", () => change(withText(state.edit, section, area.value), section));
    area.addEventListener("beforeinput", (event) => {
      const step = { historyUndo: undo, historyRedo: redo }[event.inputType];
      if (step) event.preventDefault();
      step?.();
    });
    for (const type of ["click", "keyup"]) area.addEventListener(type, () => followCaret(section));
  }
  watch(["study"], () => ([selected, lastSection] = [null, "findings"]));
  watch(["edit", "record"], showSelection);
}
