// Opening a case, and what the model has to say before it can be read.

import { get, post } from "./api.js";
import { $, button, el, fill } from "./dom.js";
import { saveNow, settle } from "./editor/autosave.js";
import { editOf } from "./editor/editor.js";
import { withComparison } from "./editor/follow-up.js";
import { confirmed, notify } from "./notices.js";
import { unsentWarning } from "./pacs.js";
import { about } from "./scope.js";
import { state, update, watch, watchValues } from "./state.js";
import { discardAnnotations, saveAnnotations } from "./viewer/sheet.js";
import { focusViewer } from "./viewer/viewer.js";
import { count } from "./words.js";

const CLOSED = { study: null, record: null, analysis: null, edit: null, view: 0, finding: null, region: null, pins: [], pane: null, enlarged: false };
let openings = 0;
let failure = null;

export async function mayLeave() {
  // A merge or a split takes along those that the server has.
  await saveAnnotations();
  if (await saveNow()) return true;
  notify("This report is not saved. Save or discard your changes first.", { kind: "bad" });
  return false;
}

function closeCase() {
  failure = null;
  settle(null);
  update(CLOSED);
  history.replaceState(null, "", location.pathname + location.search);
}

/** The images show as soon as they are there, also while the model is still at work. */
export async function openCase(id) {
  const opening = ++openings;
  if (!(await mayLeave())) return;
  const opened = await get(`cases/${id}`);
  if (opening !== openings || !(await mayLeave())) return;
  failure = null;
  settle(null);
  update({ ...CLOSED, ...opened });
  history.replaceState(null, "", `${location.pathname}${location.search}#${id}`);
  if (!document.activeElement.closest("#worklist")) focusViewer();

  const read = await get(`cases/${id}/analysis`).catch((error) => ({ error }));
  if (state.study !== opened.study) return;
  const { record = opened.record, analysis = null, error = null } = read;
  const stored = editOf(record, analysis);
  const isRewritten = Object.keys(stored.sections).some((name) => stored.sections[name] !== record.sections[name]);
  const edit = withComparison(stored, record, opened.study.earlier[0]);
  failure = error;
  settle(isRewritten ? null : edit);
  const frontal = analysis?.views.findIndex(({ projection }) => projection === "frontal") ?? 0;
  update({ record, analysis, edit, view: state.view || Math.max(frontal, 0) });
  if (isRewritten) notify("The model's sentences follow its new analysis. Your own text is as you typed it.");
}

export async function reopenCase() {
  try {
    await openCase(state.study.id);
  } catch (error) {
    if (error.status === 404) closeCase();
    throw error;
  }
}

export async function openFromAddress() {
  const id = /^#([\w-]+)$/.exec(location.hash)?.[1];
  if (id) await openCase(id).catch(closeCase);
}

async function analyseAgain(action, body) {
  if (!(await mayLeave())) return;
  await post(`cases/${state.study.id}/${action}`, body);
  await reopenCase();
}

async function deleteCase() {
  const text = "Its images and annotations, every version of its report and its entry in your library are removed for good.";
  const { study } = state;
  const unsent = await unsentWarning(study.id);
  if (state.study !== study || !(await confirmed("Delete this case", [text, unsent], "Delete"))) return;
  await post(`cases/${study.id}/delete`);
  discardAnnotations(study.id);
  if (state.study?.id === study.id) closeCase();
  notify(about(study.title, "The case is deleted."));
}

function showWarnings() {
  const { study, analysis, record } = state;
  const line = (kind, text, action) => el("div", { class: `callout ${kind}` }, el("span", {}, text), action);
  const isDraft = record && !record.signature;
  const isRefused = analysis?.views.some((view) => !view.chest_radiograph) && !record.forced;
  const warnings = new Set([...(study?.views.flatMap((view) => view.warnings) ?? []), ...(analysis?.warnings ?? [])]);
  const corrections = (analysis?.views ?? []).map(({ fault, correction }, view) => {
    const label = study.views.length > 1 ? `Correct view ${view + 1}` : "Correct it";
    return fault && isDraft && button(label, () => analyseAgain("correct", { view, correction }), { class: "primary" });
  });
  const force = isRefused && isDraft && button("Analyse anyway", () => analyseAgain("force"));
  const actions = [...corrections, force].filter(Boolean);
  const late = record?.late_views > 0 && `${count(record.late_views, "view")} arrived after the signature.`;
  fill(
    $("case-warnings"),
    failure && line("bad", `The analysis failed. ${failure.message}`, button("Try again", reopenCase)),
    late && line("bad", `${late} The report does not cover the whole study until you amend it.`),
    (warnings.size > 0 || actions.length > 0) && line("warn", [...warnings].map((text) => el("div", {}, text)), actions),
  );
}

function showPatient() {
  const { study } = state;
  $("patient-name").textContent = study?.title ?? "";
  $("patient-details").textContent = study?.details ?? "";
  $("room").classList.toggle("empty", !study);
}

export function setUpCases() {
  $("delete-case").onclick = deleteCase;
  watch(["study"], showPatient);
  watchValues(() => [state.study, state.analysis, state.record?.status, state.record?.late_views, failure], showWarnings);
  window.addEventListener("hashchange", openFromAddress);
}
