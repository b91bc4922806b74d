// @ts-check
// What the clinician's own words say of each finding, and what follows for the model's. No function here changes its input.

import { sameVerdict } from "./merge.js";
import { DRAFTED, isMark, replaced } from "./sentences.js";

/** @typedef {import("./merge.js").Overrides} Overrides */
/** @typedef {{key: string, section: string, text: string, findings: string[], look_for?: string[]}} Line */
/** @typedef {{name: string, present: boolean, status: string, needs_look: boolean, side: ?string, zone: ?string, severity: ?string}} Finding */
/**
 * @typedef {object} Said
 * @property {Overrides} verdicts What the clinician's words in a section say now.
 * @property {string[]} taken The findings that they have asserted there. The model does not put back one that they delete.
 */
/**
 * @typedef {object} Edit
 * @property {Record<string, string>} sections
 * @property {Overrides} overrides
 * @property {Line[]} draft
 * @property {Line[]} placed
 * @property {{findings: Finding[]}} analysis
 * @property {Record<string, Said>} [said] By section.
 * @property {Record<string, ?Overrides[string]>} [displaced] For each verdict that came from the text, the one before it.
 */

const QUALIFIERS = /** @type {const} */ (["side", "zone", "severity"]);

/** @type {(edit: Edit, section: string) => Said} */
const saidIn = (edit, section) => edit.said?.[section] ?? { verdicts: {}, taken: [] };

/** @type {(edit: Edit) => Record<string, string>} */
export const ownWords = (edit) =>
  Object.fromEntries(
    DRAFTED.map((section) => {
      const lines = edit.placed.filter((line) => line.section === section);
      return [section, lines.reduce((text, line) => replaced(text, line.text, "\n\n"), edit.sections[section]).trim()];
    }),
  );

/**
 * An assertion outranks a denial, and Findings outranks the Impression.
 * @type {(edit: Edit) => Overrides}
 */
function allVerdicts(edit) {
  const all = DRAFTED.toReversed().flatMap((section) => Object.entries(saidIn(edit, section).verdicts));
  return Object.fromEntries(all.toSorted(([, a], [, b]) => Number(a.present) - Number(b.present)));
}

/** @type {(edit: Edit, name: string, verdict: Overrides[string]) => boolean} */
function isShownAlready(edit, name, verdict) {
  const shown = edit.analysis.findings.find((finding) => finding.name === name);
  if (!shown) return true;
  if (!verdict.present) return !shown.present && !shown.needs_look;
  const isOneReading = edit.draft.some(({ findings }) => findings.indexOf(name) > 0);
  const isAsSure = Boolean(verdict.hedged) === (shown.status === "uncertain") || (verdict.hedged && isOneReading);
  return shown.present && Boolean(isAsSure) && QUALIFIERS.every((kind) => !verdict[kind] || verdict[kind] === shown[kind]);
}

/**
 * A denial of one side counts only against a finding that is called on just that side.
 * @type {(edit: Edit, section: string, name: string, verdict: Overrides[string]) => boolean}
 */
function counts(edit, section, name, verdict) {
  if (verdict.present || !verdict.side || sameVerdict(saidIn(edit, section).verdicts[name], verdict)) return true;
  return !(name in (edit.displaced ?? {})) && edit.analysis.findings.some((shown) => shown.name === name && shown.side === verdict.side);
}

/**
 * Only what has changed in the text since its last reading counts, so a verdict that was clicked since then stands.
 * @param {Edit} edit
 * @param {Record<string, Overrides>} read By section.
 * @returns {Pick<Edit, "said" | "displaced" | "overrides">}
 */
export function afterReading(edit, read) {
  const said = Object.fromEntries(
    DRAFTED.map((section) => {
      const verdicts = Object.fromEntries(Object.entries(read[section]).filter(([name, verdict]) => counts(edit, section, name, verdict)));
      const asserted = Object.keys(verdicts).filter((name) => verdicts[name].present);
      return [section, { verdicts, taken: [...new Set([...saidIn(edit, section).taken, ...asserted])] }];
    }),
  );
  const [before, now] = [allVerdicts(edit), allVerdicts({ ...edit, said })];
  const [overrides, displaced] = [{ ...edit.overrides }, { ...edit.displaced }];
  for (const name of Object.keys({ ...before, ...now })) {
    if (sameVerdict(before[name], now[name])) continue;
    if (now[name] && (name in displaced || !isShownAlready(edit, name, now[name]))) {
      if (!(name in displaced)) displaced[name] = overrides[name] ?? null;
      overrides[name] = now[name];
    } else if (name in displaced) {
      const earlier = displaced[name];
      delete displaced[name];
      if (earlier) overrides[name] = earlier;
      else delete overrides[name];
    }
  }
  return { said, displaced, overrides };
}

/**
 * A click on a finding outranks what was typed of it before.
 * @type {(edit: Edit, names: string[]) => Pick<Edit, "said" | "displaced">}
 */
export function afterClicking(edit, names) {
  const released = (/** @type {Said} */ { verdicts, taken }) => ({ verdicts, taken: taken.filter((name) => !names.includes(name) || verdicts[name]?.present) });
  return {
    said: Object.fromEntries(DRAFTED.map((section) => [section, released(saidIn(edit, section))])),
    displaced: Object.fromEntries(Object.entries(edit.displaced ?? {}).filter(([name]) => !names.includes(name))),
  };
}

/**
 * The model's sentences, without the new ones that would repeat the clinician in the same section.
 * @type {(edit: Edit, sentences: Line[], present: string[]) => Line[]}
 */
export const withoutRepeats = (edit, sentences, present) =>
  sentences.flatMap((sentence) => {
    const [{ verdicts, taken }, { findings }] = [saidIn(edit, sentence.section), sentence];
    const old = edit.draft.find(({ key }) => key === sentence.key);
    if (isMark(sentence) || !findings.length || old?.text === sentence.text) return [sentence];
    if (findings.some((name) => present.includes(name))) return findings.every((name) => taken.includes(name)) ? [] : [sentence];
    const added = findings.filter((name) => !old?.findings.includes(name));
    const addsOnlyTheirs = added.length > 0 && added.every((name) => verdicts[name]?.present === false);
    if (!addsOnlyTheirs || old?.findings.some((name) => !findings.includes(name))) return [sentence];
    return old ? [old] : [];
  });
