// @ts-check
// What a case shares with the open one, and where the two differ.

import { statementWords } from "../diagram.js";
import { state } from "../state.js";

/** @typedef {import("../diagram-shapes.js").Statement} Statement */
/** @typedef {{kind: "shared" | "other-side" | "more" | "less" | "alone", finding: string, words: string}} Difference */

/** @type {(one: ?string, other: ?string) => boolean} */
const areOpposite = (one, other) => (one === "left" && other === "right") || (one === "right" && other === "left");

/**
 * One for each finding, with the side alone: a card has no room for more.
 * @type {(statements: Statement[], labels: string[]) => Statement[]}
 */
function summedUp(statements, labels) {
  return [...new Set([...statements.map(({ finding }) => finding), ...labels])].map((finding) => {
    const own = statements.filter((statement) => statement.finding === finding);
    const sides = [...new Set(own.map(({ side }) => side))].filter((side) => state.session.vocabulary[finding]?.side.includes(side));
    const hedged = own.length > 0 && own.every((statement) => statement.hedged);
    return /** @type {Statement} */ ({ finding, side: sides.length > 1 ? "bilateral" : sides[0], hedged });
  });
}

/**
 * @param {{statements: Statement[], findings: string[]}} other
 * @param {?{name: string, side: ?string}[]} open The open case's findings. Null when there is nothing to compare with.
 * @returns {Difference[]} What is shared comes first.
 */
export function differences(other, open) {
  const theirs = summedUp(other.statements, other.findings);
  if (!open) return theirs.map((statement) => ({ kind: "alone", finding: statement.finding, words: statementWords(statement) }));
  /** @type {Difference[]} */
  const compared = theirs.map((statement) => {
    const ours = open.find(({ name }) => name === statement.finding);
    const kind = !ours ? "more" : areOpposite(ours.side, statement.side) ? "other-side" : "shared";
    return { kind, finding: statement.finding, words: statementWords(statement) };
  });
  const lacking = open.filter(({ name }) => !theirs.some(({ finding }) => finding === name));
  return [
    ...["shared", "other-side", "more"].flatMap((wanted) => compared.filter(({ kind }) => kind === wanted)),
    ...lacking.map(({ name }) => /** @type {Difference} */ ({ kind: "less", finding: name, words: name })),
  ];
}
