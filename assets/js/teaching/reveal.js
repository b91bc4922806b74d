// @ts-check
// A reading against its reference, and a whole sitting's.

import { address } from "../api.js";
import { button, el } from "../dom.js";
import { capital, count } from "../words.js";

/** @import { Mark, Question, Revealed } from "./types.js" */

/** @type {Record<string, string>} */
const TONES = { missed: "bad", "wrong side": "bad", "false call": "warn", found: "good", "not scored": "plain" };

/** @type {(finding: string, side: ?string) => string} */
const sided = (finding, side) => (side ? `${side} ${finding}` : finding);

/** @type {(marks: Mark[], ...outcomes: string[]) => Mark[]} */
const among = (marks, ...outcomes) => marks.filter(({ outcome }) => outcomes.includes(outcome));

/** @param {Mark} mark */
const subjectOf = ({ finding, side, called, called_side, outcome }) => sided(finding, side ?? (called === finding && outcome !== "found" ? called_side : null));

/** @param {Mark} mark */
function markRow(mark) {
  const { outcome, called, called_side, reason } = mark;
  const yours = called && sided(called, called_side);
  const note = [yours && yours !== subjectOf(mark) && `You said ${yours}.`, reason].filter(Boolean).join(" ");
  return el("li", { class: `callout ${TONES[outcome]}` }, el("span", {}, el("strong", {}, capital(subjectOf(mark))), note && el("small", {}, note)), el("b", {}, capital(outcome)));
}

/** @param {Revealed} revealed */
function outcome({ marks, present }) {
  if (!marks) {
    const names = present.map(({ finding, side, hedged }) => el("span", { class: "chip" }, capital(sided(finding, side)), hedged && " (suspected)"));
    return el("div", { class: "chips" }, names.length ? names : "The reference has no finding.");
  }
  const agreed = el("li", { class: "callout" }, "You named no finding, and the reference has none.");
  return el("ul", { class: "outcomes", "aria-label": "Your reading against the reference" }, marks.length ? marks.map(markRow) : agreed);
}

/** @param {Revealed} revealed */
export function revealPanel(revealed) {
  const { report, annotations, basis, marks, counted, source } = revealed;
  const passage = (/** @type {string} */ title, /** @type {string} */ text) => text && el("div", {}, el("h3", {}, title), el("p", { class: "passage" }, text));
  const notes = annotations.map(({ text }) => text).filter(Boolean);
  return el(
    "div",
    { class: "stack scroll", tabindex: 0, role: "region", "aria-label": "The reference" },
    outcome(revealed),
    marks && !counted && el("p", { class: "muted" }, "You have seen this case before, so this reading does not count in your figures."),
    passage("Teacher's notes", notes.join("\n")),
    ["impression", "findings", "indication", "comparison", "technique"].map((name) => passage(name, report[name].replace(/X{4}/g, "[removed]"))),
    el("p", { class: "muted basis" }, source && `${source}. `, basis),
  );
}

/**
 * The cases with a miss come first.
 * @param {{ question: Question, revealed?: Revealed }[]} cases
 * @param {(place: number) => unknown} revisit
 */
export function summaryPanel(cases, revisit) {
  const answered = cases.map((each, place) => ({ ...each, place })).filter(({ revealed }) => revealed);
  const all = answered.flatMap(({ revealed }) => revealed.marks);
  const [found, missed, falseCalls] = [among(all, "found"), among(all, "missed", "wrong side"), among(all, "false call")].map(({ length }) => length);
  const rank = (/** @type {{ revealed?: Revealed }} */ { revealed: { marks } }) => (among(marks, "missed", "wrong side").length ? 0 : among(marks, "false call").length ? 1 : 2);
  const repeats = answered.filter(({ revealed }) => !revealed.counted).length;
  const rows = answered.sort((a, b) => rank(a) - rank(b)).map(({ question, revealed, place }) => {
    const mistakes = among(revealed.marks, "missed", "wrong side", "false call");
    const chips = mistakes.map((mark) => el("span", { class: `chip ${TONES[mark.outcome]}` }, `${capital(mark.outcome)}: ${subjectOf(mark)}`));
    return el(
      "li",
      { "aria-label": `Case ${place + 1}` },
      el("img", { src: address(question.views[0].thumbnail), alt: "", loading: "lazy" }),
      el("span", {}, el("strong", {}, `Case ${place + 1}`), el("div", { class: "chips" }, chips.length ? chips : el("span", { class: "chip good" }, "No mistake"))),
      button("Look again", () => revisit(place)),
    );
  });
  return [
    el("p", { class: "lead" }, `In ${count(answered.length, "case")} you found ${found} of ${count(found + missed, "finding")}, and made ${count(falseCalls, "false call")}.`),
    repeats > 0 && el("p", { class: "muted" }, `Left out of your figures: ${count(repeats, "case")} that you had seen before.`),
    el("ul", { class: "rows" }, rows),
  ];
}
