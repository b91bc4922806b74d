// @ts-check
// Following what other tabs and users write in the open report, so that nobody's text goes unseen.

import { post } from "../api.js";
import { $ } from "../dom.js";
import { notify } from "../notices.js";
import { about, forThisCase } from "../scope.js";
import { state, update, watch } from "../state.js";
import { basis, betweenSaves, settle, showProblem } from "./autosave.js";
import { betweenRedrafts, editOf, forgetHistory, withAnalysis } from "./editor.js";
import { joinedEdit, joinedOverrides, sameOverrides, sidesOf } from "./merge.js";
import { showClash, showNews } from "./news.js";

/** @typedef {import("./news.js").Stored} Stored */
/** @typedef {import("./merge.js").Sides} Sides */

export const CONFLICT = 409;
export const GONE = 404;
const ASK_EVERY_MS = 2000;

/** @type {Record<string, {side: import("./merge.js").Side, against: string}>} */
let choices = {};

/**
 * A choice holds only against the text that was on screen when it was made.
 * @type {(theirs: Stored) => Sides}
 */
const chosenAgainst = (theirs) =>
  Object.fromEntries(Object.entries(choices).map(([name, { side, against }]) => [name, against === theirs.sections[name] ? side : undefined]));

/**
 * A section that holds only the model's draft has nothing of mine to lose: it follows the joined verdicts.
 * @type {(name: string) => boolean}
 */
function isOnlyDrafted(name) {
  /** @type {import("./typed.js").Line[]} */
  const draft = state.edit.draft;
  const drafted = draft.filter(({ section }) => section === name).map(({ text }) => text);
  return drafted.length > 0 && state.edit.sections[name] === drafted.join(" ");
}

/** @type {(theirs: Stored) => Sides} */
function sidesAgainst(theirs) {
  const sides = sidesOf(state.record.sections, state.edit.sections, theirs.sections, Boolean(theirs.signature), chosenAgainst(theirs));
  const settled = (/** @type {string} */ name) => sides[name] ?? (!theirs.signature && isOnlyDrafted(name) ? "theirs" : undefined);
  return Object.fromEntries(Object.keys(sides).map((name) => [name, settled(name)]));
}

/** @type {(sides: Sides) => string[]} */
const undecided = (sides) => Object.keys(sides).filter((name) => !sides[name]);

/** @type {(sides: Sides) => boolean} */
const keepsMine = (sides) => Object.values(sides).some((side) => side !== "theirs");

/**
 * @param {Stored} theirs
 * @param {Sides} sides
 */
function askUser(theirs, sides) {
  const [{ revision }, isCurrent] = [state.record, forThisCase()];
  showProblem({ status: CONFLICT });
  showClash(state.record, theirs, undecided(sides), (name, side) => {
    choices[name] = { side, against: theirs.sections[name] };
    return betweenSaves(() => isCurrent() && takeIn(theirs, revision));
  });
}

/**
 * Joins their report with the text on screen, or asks where it cannot. Typing may go on meanwhile.
 * @param {Stored} theirs
 */
async function join(theirs) {
  const [{ study, record: base, edit: before }, isCurrent] = [state, forThisCase()];
  let sides = sidesAgainst(theirs);
  if (undecided(sides).length) return askUser(theirs, sides);

  const path = `cases/${study.id}`;
  const chosen = chosenAgainst(theirs);
  const givesWay = chosen.findings === "theirs" || (theirs.signature && !keepsMine(sides));
  const overrides = givesWay ? theirs.overrides : joinedOverrides(base.overrides, before.overrides, theirs.overrides);
  const needsRedraft = before.analysis?.findings.length > 0 && !sameOverrides(overrides, before.overrides);
  const analysis = needsRedraft ? await post(`${path}/redraft`, { overrides }) : before.analysis;
  const given = Object.keys(chosen).filter((name) => chosen[name] === "theirs");
  if (given.length) {
    const sections = { ...theirs.sections, ...Object.fromEntries(given.map((name) => [name, before.sections[name]])) };
    await post(`${path}/set-aside`, { sections });
  }
  if (!isCurrent() || state.record.revision !== base.revision) return;
  const mustAmend = theirs.signature && keepsMine(sides);
  const record = mustAmend ? await post(`${path}/amend`, { ...basis(), revision: theirs.revision }) : theirs;
  if (!isCurrent()) return;

  sides = sidesAgainst(record);
  const hasTypedOn = given.some((name) => state.edit.sections[name] !== before.sections[name]);
  if (undecided(sides).length || hasTypedOn || state.edit.overrides !== before.overrides) return join(record);

  const mine = needsRedraft ? withAnalysis(state.edit, analysis) : state.edit;
  const edit = { ...joinedEdit(base.sections, mine, editOf(record, analysis), sides), overrides };
  const isStored = sameOverrides(overrides, record.overrides) && Object.keys(sides).every((name) => edit.sections[name] === record.sections[name]);
  choices = {};
  forgetHistory();
  settle(isStored ? edit : null);
  update({ record, edit, analysis });
  showNews(base, theirs);
}

/**
 * @param {Stored} theirs
 * @param {number} revision This tab's, when it asked. If it has moved on since, the answer is out of date.
 */
function takeIn(theirs, revision) {
  const isCurrent = forThisCase();
  return betweenRedrafts(async () => {
    if (!isCurrent() || state.record.revision !== revision) return;
    // What is signed must have been read.
    if ($("signing")) {
      $("signing").closest("dialog").close();
      notify(about(state.study.title, "Not signed. The report had changed: read it again first."), { kind: "warn" });
    }
    await join(theirs);
  });
}

/** After a write was refused, and between saves. False if nobody else's write was the cause. */
export async function catchUp() {
  const [{ study, record }, isCurrent] = [state, forThisCase()];
  const theirs = await post(`cases/${study.id}/newer`, { revision: record.revision });
  if (theirs && isCurrent()) await takeIn(theirs, record.revision);
  return Boolean(theirs);
}

async function lookForChanges() {
  if (!state.edit || state.locked) return;
  const [{ revision }, isCurrent] = [state.record, forThisCase()];
  try {
    const theirs = await post(`cases/${state.study.id}/newer`, basis());
    if (theirs) await betweenSaves(() => isCurrent() && takeIn(theirs, revision));
  } catch (error) {
    if (error.status === undefined) throw error;
    // Any other failure is for the next save to tell.
    if (error.status === GONE && isCurrent()) showProblem(error);
  }
}

async function keepLooking() {
  await lookForChanges().finally(() => setTimeout(keepLooking, ASK_EVERY_MS));
}

export function setUpColleagues() {
  watch(["study"], () => (choices = {}));
  // A hidden tab's timers are slowed to one a minute.
  document.addEventListener("visibilitychange", lookForChanges);
  keepLooking();
}
