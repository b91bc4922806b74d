// @ts-check
// Joining two people's changes to one report, section by section. No function here changes its input.

/** @typedef {Record<string, string>} Sections */
/** @typedef {Record<string, {present: boolean, side?: ?string, zone?: ?string, severity?: ?string, hedged?: boolean}>} Overrides */
/** @typedef {{sections: Sections, overrides: Overrides}} Content */
/** @typedef {"mine" | "theirs" | "both"} Side */
/** @typedef {Record<string, Side | undefined>} Sides Whose text each section takes; none where the user must choose. */

const VERDICT_FIELDS = /** @type {const} */ (["present", "side", "zone", "severity"]);

/** @type {(text: string) => string[]} */
const sentencesOf = (text) => text.split(/(?<=[.!?])\s+|\n/).map((sentence) => sentence.trim()).filter(Boolean);

/**
 * The sentences of `text` that `other` lacks.
 * @param {string} text
 * @param {string} other
 */
export function sentencesBeyond(text, other) {
  const known = new Set(sentencesOf(other));
  return sentencesOf(text).filter((sentence) => !known.has(sentence));
}

/**
 * My text, followed by the sentences that they added.
 * @param {string} base
 * @param {string} mine
 * @param {string} theirs
 */
export function bothTexts(base, mine, theirs) {
  const added = sentencesBeyond(theirs, `${base}\n${mine}`).join("\n");
  if (!added || !mine.trim()) return added || mine;
  return mine.trimEnd() + (/[.!?]\s*$/.test(mine) ? " " : "\n") + added.replace(/(?<=[.!?])\n/g, " ");
}

/**
 * A section that one side changed is that side's. A change to a signed report always needs the user's word.
 * @param {Sections} base
 * @param {Sections} mine
 * @param {Sections} theirs
 * @param {boolean} isSigned
 * @param {Sides} chosen
 * @returns {Sides}
 */
export function sidesOf(base, mine, theirs, isSigned, chosen) {
  /** @type {(name: string) => Side | undefined} */
  const side = (name) => {
    if (mine[name] === base[name] || mine[name] === theirs[name]) return "theirs";
    return chosen[name] ?? (theirs[name] === base[name] && !isSigned ? "mine" : undefined);
  };
  return Object.fromEntries(Object.keys(base).map((name) => [name, side(name)]));
}

/** @type {(a?: Overrides[string], b?: Overrides[string]) => boolean} */
export const sameVerdict = (a, b) =>
  Boolean(a?.hedged) === Boolean(b?.hedged) && VERDICT_FIELDS.every((key) => (a?.[key] ?? null) === (b?.[key] ?? null));

/** @type {(a: Overrides, b: Overrides) => boolean} */
export const sameOverrides = (a, b) => Object.keys({ ...a, ...b }).every((name) => sameVerdict(a[name], b[name]));

/**
 * Their verdicts on findings, but for those that I changed.
 * @param {Overrides} base
 * @param {Overrides} mine
 * @param {Overrides} theirs
 * @returns {Overrides}
 */
export function joinedOverrides(base, mine, theirs) {
  const verdicts = Object.keys({ ...mine, ...theirs }).map((name) => [name, sameVerdict(mine[name], base[name]) ? theirs[name] : mine[name]]);
  return Object.fromEntries(verdicts.filter(([, verdict]) => verdict));
}

/**
 * Each section comes with its side's record of which sentences are the model's.
 * @template {Content & {draft: {section: string}[], placed: {section: string}[], said?: Record<string, object>, displaced?: object}} Edit
 * @param {Sections} base
 * @param {Edit} mine
 * @param {Edit} theirs
 * @param {Sides} sides
 * @returns {Edit}
 */
export function joinedEdit(base, mine, theirs, sides) {
  const source = (/** @type {string} */ name) => (sides[name] === "theirs" ? theirs : mine);
  const text = (/** @type {string} */ name) =>
    sides[name] === "both" ? bothTexts(base[name], mine.sections[name], theirs.sections[name]) : source(name).sections[name];
  const names = Object.keys(base);
  const lines = (/** @type {"draft" | "placed"} */ kind) => names.flatMap((name) => source(name)[kind].filter(({ section }) => section === name));
  return {
    ...theirs,
    sections: Object.fromEntries(names.map((name) => [name, text(name)])),
    draft: lines("draft"),
    placed: lines("placed"),
    said: Object.fromEntries(names.map((name) => [name, source(name).said?.[name]])),
    displaced: { ...theirs.displaced, ...mine.displaced },
  };
}
