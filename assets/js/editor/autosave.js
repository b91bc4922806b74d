// Saving drafts as they are typed. Whatever goes wrong, the text stays on screen.

import { post } from "../api.js";
import { $, button, debounce, el, fill } from "../dom.js";
import { isEditable, state, update, watch } from "../state.js";
import { catchUp, CONFLICT, GONE } from "./colleagues.js";
import { payloadOf, redraftsDone } from "./editor.js";
import { areaOf, isTypingIntoLine } from "./fields.js";
import { DRAFTED } from "./sentences.js";

const RETRY_MS = 5000;
const TAB = crypto.getRandomValues(new Uint32Array(4)).join("-");

let sequence = 0;
let saved = null;
let problem = null;
let saving = Promise.resolve();
let reopen;

/** What a write builds on. The server drops a write of this tab that a later one has overtaken. */
export const basis = () => ({
  revision: state.record.revision,
  input_revision: state.study.input_revision,
  tab: TAB,
  sequence: ++sequence,
});

export const hasClash = () => problem?.status === CONFLICT;

export const isUnsaved = () => isEditable() && state.edit !== saved;

/** The server holds `edit`, or there is no point in keeping it. */
export function settle(edit) {
  [saved, problem] = [edit, null];
  showState();
}

export function showProblem(error) {
  problem = error;
  showState();
}

async function saveOnce() {
  if (!isUnsaved() || hasClash()) return;
  const { study, edit } = state;
  const isCurrent = () => state.study === study && isEditable();
  try {
    const { record, warnings } = await post(`cases/${study.id}/save`, { edit: payloadOf(edit), basis: basis() });
    if (!isCurrent()) return;
    settle(edit);
    update({ record });
    fill($("report-warnings"), warnings.map((warning) => el("li", {}, warning)));
  } catch (error) {
    if (!isCurrent()) return;
    if (error.status === CONFLICT && (await catchUp().catch(() => false))) return;
    showProblem(error.status === CONFLICT ? { message: error.message } : error);
    if (error.status !== GONE) retrySoon();
  }
}

/** Runs `work` while no save is on its way. */
export function betweenSaves(work) {
  const result = saving.then(work);
  saving = result.catch(() => {});
  return result;
}

/** Whether everything on screen is now stored. */
export const saveNow = () => redraftsDone().then(saveAsItIs);

/** A tab that is being left has no time to have its last words read. */
async function saveAsItIs() {
  do await betweenSaves(saveOnce);
  while (isUnsaved() && !problem);
  return !isUnsaved();
}

// Read now, an unfinished sentence would take over the line behind it.
const saveSoon = debounce(() => (isTypingIntoLine() ? saveAsItIs() : saveNow()), 500);
const retrySoon = debounce(saveNow, RETRY_MS);

function discardMine() {
  settle(state.edit);
  return reopen();
}

function showState() {
  const word = problem ? "Not saved" : isUnsaved() ? "Saving…" : state.record?.edited ? "Saved" : "";
  $("save-state").textContent = isEditable() ? word : "";
  // A conflict is shown with the other text.
  $("save-problem").hidden = !problem || hasClash();
  const choices = [button("Try again", saveNow, { "data-key": "again" }), button("Discard my changes", discardMine)];
  fill($("save-problem"), !$("save-problem").hidden && [el("span", {}, `${problem.message} Your text is still on screen.`), choices]);
}

export function setUpAutosave(reopenCase) {
  reopen = reopenCase;
  watch(["edit", "record"], () => {
    if (isUnsaved()) saveSoon();
    if (!isEditable()) fill($("report-warnings"));
    showState();
  });
  for (const section of DRAFTED) areaOf(section).addEventListener("blur", saveSoon);
  document.addEventListener("visibilitychange", () => saveAsItIs().then(saveNow));
  window.addEventListener("beforeunload", (event) => {
    if (!isUnsaved()) return;
    saveAsItIs();
    event.preventDefault();
  });
}
