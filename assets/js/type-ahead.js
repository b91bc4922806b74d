// @ts-check
// Keys that are pressed while a case is still opening wait for it.

import { $ } from "./dom.js";
import { notify } from "./notices.js";
import { isEditable, state, watch } from "./state.js";

/** @type {KeyboardEvent[]} */
let held = [];
/** @type {?{isOver: () => boolean, resume: () => boolean}} `resume` says whether the keys still have somewhere to go. */
let wait = null;
/** @type {(section: string) => void} */
let focusSection;

/** @type {(event: KeyboardEvent) => boolean} */
const isText = (event) => [...event.key].length === 1 && (event.getModifierState("AltGraph") || !(event.ctrlKey || event.metaKey || event.altKey));

/** @param {KeyboardEvent[]} keys */
function drop(keys) {
  const text = keys.filter(isText).map(({ key }) => key).join("");
  if (text.length > 1) notify(`This was not typed into any report: ${text}`, { kind: "warn" });
}

/**
 * A key that a script sends reaches the shortcuts, but types nothing by itself.
 * @param {KeyboardEvent} event
 */
function press(event) {
  const target = document.activeElement;
  if (!target.dispatchEvent(new KeyboardEvent("keydown", event)) || !target.matches("textarea, input")) return;
  const data = event.key === "Enter" ? "\n" : isText(event) && event.key;
  if (event.key === "Backspace") document.execCommand("delete");
  if (!data) return;
  target.dispatchEvent(new InputEvent("beforeinput", { data, inputType: data === "\n" ? "insertLineBreak" : "insertText" }));
  document.execCommand("insertText", false, data);
}

/** A key that opens a dialog is the last: nothing is signed or exported by keys typed before the case showed. */
function release() {
  if (!wait?.isOver()) return;
  const [keys, { resume }] = [held, wait];
  [held, wait] = [[], null];
  if (!resume()) return drop(keys);
  while (keys.length && !wait && !$("room").querySelector("dialog[open]")) press(keys.shift());
  if (wait) held = keys;
  else drop(keys);
}

/**
 * Until the editor is ready. The keys are then typed at the end of the section.
 * @param {string} section
 */
export function holdTyping(section) {
  const { study } = state;
  const resume = () => {
    if (state.study !== study || !isEditable()) return false;
    focusSection(section);
    return true;
  };
  wait = { isOver: () => state.study !== study || Boolean(state.edit), resume };
}

/**
 * Until the other case shows. If none opens, the keys must not act on the one that was being left.
 * @param {Promise<unknown>} opening
 */
export async function holdKeysDuring(opening) {
  const { study } = state;
  let hasEnded = false;
  wait = { isOver: () => hasEnded || state.study !== study, resume: () => state.study !== study };
  await opening.finally(() => {
    hasEnded = true;
    release();
  });
}

/** @param {(section: string) => void} focus Puts the caret at the end of a section. */
export function setUpTypeAhead(focus) {
  focusSection = focus;
  const hold = (/** @type {KeyboardEvent} */ event) => {
    const isOurs = isText(event) || ["Enter", "Backspace", "Escape"].includes(event.key) || (event.altKey && /^[a-z]$/i.test(event.key));
    if (!wait || !event.key || !isOurs || $("room").querySelector("dialog[open]")) return;
    event.preventDefault();
    event.stopPropagation();
    held.push(event);
  };
  window.addEventListener("keydown", hold, { capture: true });
  // A click says that the user has gone on to something else.
  window.addEventListener("pointerdown", () => {
    drop(held);
    [held, wait] = [[], null];
  });
  // After the other parts have shown the case, and placed the focus.
  watch(["study", "edit"], () => queueMicrotask(release));
}
