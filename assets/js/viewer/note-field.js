// @ts-check
// Typing a note, or an arrow's label, where it stands on the picture.

import { el } from "../dom.js";
import { clamp } from "./display.js";

const LONGEST = 500;

/** @type {?HTMLInputElement} */
let field = null;

export const isWriting = () => Boolean(field);

/** Keeps what has been typed, before the picture under it goes. */
export const finishWriting = () => field?.dispatchEvent(new Event("blur"));

/**
 * Enter, or leaving the field, keeps the text. Esc drops it.
 * @param {import("./pane.js").Pane} pane
 * @param {import("./annotations.js").Annotation} annotation
 * @param {() => void} changed
 */
export function writeOn(pane, annotation, changed) {
  finishWriting();
  const { sketch } = pane.own;
  const isNote = annotation.kind === "note";
  const label = isNote ? "Note" : "Label of the arrow";
  const input = el("input", { class: "note-field", maxlength: LONGEST, autocomplete: "off", "aria-label": label, placeholder: isNote ? label : "Label, if any" });
  input.value = annotation.text;
  const close = () => {
    if (field !== input) return;
    field = null;
    const text = input.value.trim();
    if (text !== annotation.text && isNote && !text) sketch.remove(annotation);
    else if (text !== annotation.text) sketch.change(annotation, { text });
    input.remove();
    changed();
  };
  input.onblur = close;
  input.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.stopPropagation();
    if (event.key === "Escape") input.value = annotation.text;
    pane.canvas.focus();
    close();
  };
  pane.node.append(input);
  const [tail, tip = tail] = annotation.points.map((point) => pane.onScreen(point));
  const top = tip.y > tail.y ? tail.y - input.offsetHeight - 6 : tail.y + 6;
  input.style.left = `${clamp(tail.x - input.offsetWidth / 2, 0, pane.node.clientWidth - input.offsetWidth)}px`;
  input.style.top = `${clamp(top, 0, pane.node.clientHeight - input.offsetHeight)}px`;
  field = input;
  input.focus();
}

export function setUpNoteField() {
  window.addEventListener("beforeunload", finishWriting);
}
