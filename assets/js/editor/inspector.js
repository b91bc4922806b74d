// What stands behind the selected sentence: its findings, its region, its neighbours and its other wordings.

import { isPinned, togglePin } from "../compare.js";
import { $, button, el, fill } from "../dom.js";
import { isEditable, state, update, watch } from "../state.js";
import { capital, count, percent } from "../words.js";
import { change } from "./editor.js";
import { linesToConfirm, reworded, withConfirmed } from "./sentences.js";

const row = (label, content) => content.length > 0 && [el("dt", {}, label), el("dd", {}, content)];

function findingChip(name) {
  const { status, probability } = state.analysis.findings.find((finding) => finding.name === name);
  const verdict = status === "not assessed" ? status : `${status}, ${percent(probability)}`;
  return button(`${capital(name)}: ${verdict}`, () => update({ finding: name }), { class: "chip", "data-key": name });
}

function neighbourChip(other) {
  const attributes = { class: other.named ? "chip identifying" : "chip", "data-key": other.id, "aria-pressed": String(isPinned(other)), title: other.report };
  return button(other.title, () => togglePin(other), attributes);
}

function details({ line, text, findings = [], region, neighbours = [], alternatives = [] }) {
  const wordings = isEditable() ? [...new Set([text, ...alternatives])].filter((other) => other !== line.text) : [];
  const supporting = state.analysis?.neighbours.filter((other) => neighbours.includes(other.id)) ?? [];
  const showRegion = () => update({ view: region.view });
  return [
    isEditable() && line.needs_confirmation &&
      el(
        "div",
        { class: "callout warn" },
        el("span", {}, "The model does not assess this."),
        button("Confirm", () => change(withConfirmed(state.edit, [line]))),
        button("Remove", () => change(reworded(state.edit, line, ""))),
      ),
    el(
      "dl",
      {},
      row("Finding", state.analysis?.findings.length ? findings.map(findingChip) : []),
      row("Region", region ? [button(`Outlined on view ${region.view + 1}`, showRegion, { class: "chip" })] : []),
      row("Supported by", supporting.map(neighbourChip)),
      row(
        "Other wordings",
        wordings.map((wording, index) =>
          button(wording, () => change(reworded(state.edit, line, wording)), { class: "wording", "data-key": index }),
        ),
      ),
    ),
  ];
}

function guidance() {
  if (!isEditable() || !state.edit.placed.some((line) => !line.denies)) return null;
  const waiting = linesToConfirm(state.edit).length;
  return el(
    "p",
    { class: "muted" },
    waiting > 0 && [el("mark", { class: "confirm" }, `${count(waiting, "line")} to confirm`), ": the model does not assess what is underlined. "],
    "Click a sentence for its evidence and other wordings.",
  );
}

export function setUpInspector() {
  watch(["sentence", "edit", "record", "pins"], () =>
    fill($("sentence"), state.sentence && state.edit ? details(state.sentence) : guidance()),
  );
}
