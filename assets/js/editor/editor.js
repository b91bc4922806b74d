// Every change to the report goes through here, and so into the undo history.

import { post } from "../api.js";
import { $ } from "../dom.js";
import { notify } from "../notices.js";
import { isEditable, markedIn, presentIn, state, update, watch } from "../state.js";
import { History } from "./history.js";
import { sameOverrides, sameVerdict } from "./merge.js";
import { DRAFTED, inserted, locate, merged, replaced, templated, withText } from "./sentences.js";
import { afterClicking, afterReading, ownWords, withoutRepeats } from "./typed.js";

const STATE_VERSION = 1;
let history = new History();
let redrafting = Promise.resolve();
let hasUnreadWords = false;

const undeniedIn = (analysis) => [...presentIn(analysis), ...markedIn(analysis)];

export const withAnalysis = (edit, analysis) => ({
  ...merged(edit, withoutRepeats(edit, analysis.sentences, presentIn(analysis)), undeniedIn(analysis)),
  analysis,
  model_version: analysis.model_version,
});

/** The server gives back whatever a program saved. What cannot be read leaves all the text the clinician's. */
function storedState(text) {
  const areLines = (lines) => lines.every((line) => DRAFTED.includes(line.section) && typeof line.text === "string" && Array.isArray(line.denies ?? line.findings));
  try {
    const stored = JSON.parse(text || "null");
    return stored?.version !== STATE_VERSION || (areLines(stored.draft) && areLines(stored.placed)) ? stored : {};
  } catch {
    return {};
  }
}

/** The editor's content for a stored report. `analysis` is null when the model failed. */
export function editOf(record, analysis) {
  const { sections, overrides, model_version } = record;
  const sentences = analysis?.sentences ?? [];
  const stored = storedState(record.editor_state);
  if (stored?.version > STATE_VERSION) {
    notify("A newer MedAssist edited this report, so its sentences are all treated as typed.", { kind: "warn" });
  }
  if (stored?.version !== STATE_VERSION) {
    const placed = stored ? [] : sentences.filter((line) => locate(sections[line.section], line.text) >= 0);
    return { sections, overrides, model_version, analysis, draft: sentences, placed };
  }
  const withEvidence = (old) => sentences.find(({ key, text }) => key === old.key && text === old.text) ?? old;
  const { placed, said, displaced } = stored;
  const edit = { sections, overrides, model_version, analysis, draft: stored.draft.map(withEvidence), placed, said, displaced };
  // The draft is another one after a corrected image, a further view or a new model.
  return analysis && !record.signature ? withAnalysis(edit, analysis) : edit;
}

export function payloadOf({ sections, overrides, model_version, draft, placed, said, displaced }) {
  const brief = ({ key, section, text, findings, needs_confirmation, look_for, denies }) =>
    ({ key, section, text, findings, needs_confirmation, look_for, denies });
  const stored = { version: STATE_VERSION, draft: draft.map(brief), placed: placed.map(brief), said, displaced };
  return { sections, overrides, model_version, editor_state: JSON.stringify(stored) };
}

function show(edit) {
  hasUnreadWords ||= JSON.stringify(ownWords(edit)) !== JSON.stringify(ownWords(state.edit));
  update({ edit, analysis: edit.analysis });
}

export function change(edit, typedSection) {
  history.record(state.edit, typedSection);
  show(edit);
}

/** Undoing past a colleague's change would take their text out with it. */
export const forgetHistory = () => (history = new History());

export const undo = () => isEditable() && show(history.undo(state.edit));

export const redo = () => isEditable() && show(history.redo(state.edit));

/** Adds a sentence at the section's end, or in place of `earlier` if that still stands. */
export function addSentence(section, sentence, earlier) {
  if (!isEditable()) {
    notify("Nothing was added: the report is not a draft.", { kind: "warn" });
    return false;
  }
  const text = state.edit.sections[section];
  const stands = earlier && locate(text, earlier) >= 0;
  change(withText(state.edit, section, stands ? replaced(text, earlier, sentence) : inserted(text, text.length, sentence)));
  return true;
}

/** Redrafts run one after the other, and each is merged into the text as it is when the answer comes. */
function redraft(overridesOf, finish = (edit) => edit) {
  const { study } = state;
  const isCurrent = () => state.study === study && isEditable();
  const run = async () => {
    if (!isCurrent()) return;
    if (!state.analysis?.findings.length) return change(finish(state.edit));
    const overrides = overridesOf(state.edit.overrides);
    const analysis = await post(`cases/${study.id}/redraft`, { overrides });
    if (!isCurrent()) return;
    const clicked = Object.keys({ ...overrides, ...state.edit.overrides }).filter((name) => !sameVerdict(overrides[name], state.edit.overrides[name]));
    change(finish(withAnalysis({ ...state.edit, ...afterClicking(state.edit, clicked), overrides }, analysis)));
  };
  return betweenRedrafts(run);
}

export function betweenRedrafts(work) {
  const result = redrafting.then(work);
  redrafting = result.catch(() => {});
  return result;
}

/** The findings, and the model's sentences, follow what was typed. That is no step of its own to undo. */
async function followOwnWords() {
  const { study, edit } = state;
  // The text of an open Sign dialog changes only by the answers given in it.
  const isCurrent = () => state.study === study && isEditable() && state.edit.overrides === edit.overrides && !$("signing");
  if (!hasUnreadWords || !isCurrent() || !edit.analysis?.findings.length) return;
  hasUnreadWords = false;
  try {
    const reading = afterReading(edit, await post(`cases/${study.id}/verdicts`, { sections: ownWords(edit) }));
    const { overrides } = reading;
    const isSame = sameOverrides(overrides, edit.overrides);
    const analysis = isSame ? edit.analysis : await post(`cases/${study.id}/redraft`, { overrides });
    if (!isCurrent()) hasUnreadWords = true;
    else if (!isSame) show(withAnalysis({ ...state.edit, ...reading }, analysis));
    else if (JSON.stringify(reading.said) !== JSON.stringify(edit.said)) show(withAnalysis({ ...state.edit, said: reading.said }, analysis));
  } catch (error) {
    if (error.status === undefined) throw error;
    // The text can still be saved and exported, and a save will name the fault.
    hasUnreadWords = true;
  }
}

/** Once this is done, the text can be saved, signed or exported. */
export const redraftsDone = () => betweenRedrafts(followOwnWords);

/** `decide` gets the finding as it is shown, and gives the clinician's word on it, or null for the model's. */
export const overrule = (name, decide) =>
  redraft(({ [name]: _, ...others }) => {
    const override = decide(state.analysis.findings.find((finding) => finding.name === name));
    return override ? { ...others, [name]: override } : others;
  });

export const withQualifiers = ({ side, zone, severity }) => ({ present: true, side, zone, severity });

/** One side and one severity cannot say two places, so those are left to the model. */
export const accepted = (finding) => (finding.places.length > 1 ? { present: true } : withQualifiers(finding));

const useNormalTemplate = () =>
  redraft(
    (overrides) => ({ ...overrides, ...Object.fromEntries(undeniedIn(state.analysis).map((name) => [name, { present: false }])) }),
    (edit) => templated(edit, state.session.normal_report),
  );

export function setUpEditor() {
  watch(["study"], () => (hasUnreadWords = false));
  $("undo").onclick = undo;
  $("redo").onclick = redo;
  $("normal").onclick = async () => useNormalTemplate();
  watch(["edit", "record"], () => {
    if (!isEditable()) history = new History();
    $("undo").disabled = !history.past.length;
    $("redo").disabled = !history.future.length;
  });
}
