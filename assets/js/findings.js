// The findings, and the clinician's word on each.

import { pinContrast } from "./compare.js";
import { $, button, el, fill, iconButton, option } from "./dom.js";
import { overrule } from "./editor/editor.js";
import { isEditable, state, update, watch, watchValues } from "./state.js";
import { capital, count, percent } from "./words.js";

const COLLECTIONS = { openi: "Open-i", nih: "NIH" };
const openGroups = new Set(["Absent"]);

const accepted = ({ side, zone, severity }) => ({ present: true, side, zone, severity });

function verdict({ status, overridden, present }) {
  if (overridden) return present ? "accepted" : "rejected";
  return present && status;
}

/** Pressing a choice again gives the finding back to the model. */
function choice(finding, present) {
  const isChosen = (shown) => shown.overridden && shown.present === present;
  const decide = (shown) => (isChosen(shown) ? null : present ? accepted(shown) : { present });
  const label = `${present ? "Accept" : "Reject"} ${finding.name}`;
  return iconButton(present ? "check" : "close", label, async () => overrule(finding.name, decide), {
    "aria-pressed": String(isChosen(finding)),
    "data-key": label,
    disabled: !isEditable(),
  });
}

function qualifier(finding, kind, values) {
  const onchange = async ({ target: { value } }) =>
    overrule(finding.name, (shown) => ({ ...accepted(shown), [kind]: value || null }));
  const attributes = { "aria-label": `${capital(kind)} of ${finding.name}`, "data-key": kind, disabled: !isEditable(), onchange };
  const select = el("select", attributes, option("", capital(kind)), values.map((value) => option(value, capital(value))));
  select.value = finding[kind] ?? "";
  return select;
}

function reliabilityOf({ status, reliability }) {
  if (status === "not assessed") return "The model cannot detect this finding reliably. Look for it yourself.";
  if (!reliability) return "The model has not been scored on this finding.";
  const { sensitivity, precision, positives, cases, collection } = reliability;
  const basis = `${positives.toLocaleString()} positive of ${count(cases, `${COLLECTIONS[collection] ?? "held-out"} case`)}`;
  return `Sensitivity ${percent(sensitivity)}, precision ${percent(precision)}, on ${basis}.`;
}

function details(finding) {
  const qualifiers = Object.entries(state.session.vocabulary[finding.name]).filter(([, values]) => values.length);
  return el(
    "div",
    { class: "details stack" },
    finding.present && qualifiers.length > 0 &&
      el("div", { class: "qualifiers" }, qualifiers.map(([kind, values]) => qualifier(finding, kind, values))),
    el("p", { class: "muted" }, reliabilityOf(finding)),
    button("Nearest with and without", () => pinContrast(finding.name), { "data-icon": "pin", "data-key": "contrast" }),
  );
}

function row(finding) {
  const { name, probability, status, reliability } = finding;
  const isSelected = name === state.finding;
  const isScored = finding.overridden ? Boolean(reliability) : status !== "not assessed";
  const word = verdict(finding);
  const summary = [
    el("span", { class: "name" }, capital(name)),
    isScored && el("span", { class: "probability" }, percent(probability)),
    word && el("span", { class: "verdict" }, [capital(word), finding.severity, finding.side, finding.zone].filter(Boolean).join(" · ")),
    isScored && el("span", { class: "bar", style: `--share: ${probability}` }),
  ];
  return el(
    "li",
    { class: "finding", "data-status": status, "data-finding": name },
    button(summary, () => update({ finding: isSelected ? null : name }), {
      "aria-expanded": String(isSelected),
      "data-key": name,
      title: reliabilityOf(finding),
    }),
    choice(finding, true),
    choice(finding, false),
    isSelected && details(finding),
  );
}

function group(title, findings) {
  if (findings.some(({ name }) => name === state.finding)) openGroups.add(title);
  const ontoggle = ({ target }) => openGroups[target.open ? "add" : "delete"](title);
  return findings.length > 0 &&
    el(
      "details",
      { open: openGroups.has(title), ontoggle },
      el("summary", {}, title, " ", el("span", { class: "count" }, String(findings.length))),
      el("ul", {}, findings.map(row)),
    );
}

function emptyText() {
  if (!state.study) return "Open a case to see what the model finds.";
  if (!state.edit) return "Analysing…";
  return "No findings: the model has not read this image. You can still write the report.";
}

function showFindings() {
  const all = (state.analysis?.findings ?? []).toSorted((a, b) => b.probability - a.probability);
  // A finding that the clinician rejects keeps its place, so the next one does not slide under the pointer.
  const called = all.filter((finding) => finding.present || finding.overridden);
  const others = (status) => all.filter((finding) => !called.includes(finding) && finding.status === status);
  fill(
    $("finding-list"),
    called.length ? el("ul", {}, called.map(row)) : el("p", { class: "nothing" }, all.length ? "None of the assessed findings is called." : emptyText()),
    group("Not assessed", others("not assessed")),
    group("Absent", others("absent")),
  );
  const missing = all.filter((finding) => !finding.present).map(({ name }) => name);
  fill($("add-finding"), option("", "Add a finding"), missing.sort().map((name) => option(name, capital(name))));
  $("add-finding").disabled = !isEditable() || !all.length;
}

export function setUpFindings() {
  $("add-finding").onchange = async ({ target: { value } }) => {
    if (!value) return;
    await overrule(value, accepted);
    update({ finding: value });
  };
  // Not on each keystroke or autosave, which would close a menu that is open.
  watchValues(() => [state.study, state.analysis, state.finding, Boolean(state.edit), isEditable()], showFindings);
  watch(["study"], () => $("finding-list").scrollTo(0, 0));
  watch(["finding"], () => $("finding-list").querySelector(".details")?.parentNode.scrollIntoView({ block: "nearest" }));
}
