// @ts-check
// An action belongs to the case on which it began, though another may be open by the time that it ends.

import { $, el } from "./dom.js";
import { state, watch } from "./state.js";

/** @returns {() => boolean} Whether the case that is open now still is. */
export function forThisCase() {
  const { study } = state;
  return () => state.study === study;
}

/**
 * A notice's words, after the name of the case that they are about.
 * @param {string} title
 * @param {string} text
 */
export const about = (title, text) => [el("strong", { class: "identifying" }, title), ": ", text];

/**
 * Lets a dialog that is about no one case stay when another opens.
 * @param {HTMLDialogElement} dialog
 */
export function forAnyCase(dialog) {
  dialog.dataset.anyCase = "";
  return dialog;
}

/** A fetch or an upload may open its case behind a dialog, whose buttons would then act on the wrong patient. */
export function setUpScope() {
  watch(["study"], () => $("room").querySelectorAll("dialog").forEach((dialog) => "anyCase" in dialog.dataset || dialog.close()));
}
