// Signing and amending, and the controls that depend on the report's status.

import { get, post } from "../api.js";
import { $, button, el, fill, press } from "../dom.js";
import { confirmed, notify, openDialog } from "../notices.js";
import { about, forThisCase } from "../scope.js";
import { isEditable, state, update, watch } from "../state.js";
import { capital, joined, moment } from "../words.js";
import { basis, betweenSaves, hasClash, saveNow, settle } from "./autosave.js";
import { catchUp, CONFLICT } from "./colleagues.js";
import { communication } from "./critical.js";
import { addSentence, change, editOf, payloadOf, redraftsDone } from "./editor.js";
import { areaOf, selectLine } from "./fields.js";
import { openMarks } from "./inspector.js";
import { unexpandedMacros } from "./macros.js";
import { difference, dismissNews, unreadNews } from "./news.js";
import { linesToConfirm, linesToSettle, withConfirmed, withoutLine } from "./sentences.js";
import { questions } from "./settling.js";

const SIGNER = "medassist-signer";
// Nothing outlives a visit to the demo.
const signerStore = () => (state.session.demo ? sessionStorage : localStorage);

function showStored(record) {
  const edit = editOf(record, state.analysis);
  settle(edit);
  update({ record, edit });
}

/** Gives the server's answer, or else `undefined`: when another case is open by then, or somebody else wrote first. */
async function write(action, body, refusal) {
  const [{ study }, isCurrent] = [state, forThisCase()];
  try {
    const answer = await post(`cases/${study.id}/${action}`, body);
    if (!isCurrent()) return;
    dismissNews();
    return answer;
  } catch (error) {
    if (error.status !== CONFLICT) throw error;
    if (isCurrent() && !(await betweenSaves(catchUp)) && state.record.revision === (body.basis ?? body).revision) throw error;
    $("signing")?.closest("dialog").close();
    notify(about(study.title, `${refusal} The report had changed: read it again first.`), { kind: "warn" });
  }
}

async function sign(signer) {
  const edit = withConfirmed(state.edit, state.edit.placed);
  const record = await write("sign", { edit: payloadOf(edit), basis: basis(), signer, only_if_settled: true }, "Not signed.");
  if (!record) return;
  settle(edit);
  update({ record, edit });
  if (!state.session.user) signerStore().setItem(SIGNER, signer);
}

/** The dialog is modal, and stays until the server has answered: the text cannot change after the click. */
async function askToSign() {
  const [opened, isCurrent] = [state.edit, forThisCase()];
  await redraftsDone();
  if (!isCurrent() || !opened || !isEditable() || document.querySelector("#room dialog")) return;
  if (hasClash()) return notify("Choose between your text and the other before you sign.", { kind: "warn" });
  const { user, role } = state.session;
  const signer = el("input", { value: user ?? signerStore().getItem(SIGNER) ?? "", required: true, readonly: Boolean(user), maxlength: 64 });
  // An answer that is pressed too early must not land in a remembered name.
  signer.autofocus = !signer.value;
  const review = el("div", { class: "stack" });
  const submit = el("button", { class: "primary", form: "signing", disabled: true }, "Sign report");
  const critical = communication();
  let told = "";
  const form = el("form", { id: "signing", class: "stack", tabindex: -1, autofocus: !signer.autofocus }, review, critical.node, el("label", { class: "pair" }, "Signed by", signer));
  const dialog = openDialog(role === "trainee" ? "Sign as preliminary" : "Sign the report", form, { actions: [button("Keep editing", () => dialog.close()), submit] });

  // Settling or confirming a line means looking at the images, so the dialog stays off them.
  dialog.classList.toggle("aside", state.edit.placed.some((line) => line.needs_confirmation) || linesToSettle(state.edit).length > 0);

  /** Nothing can be signed, or answered twice, while an answer is still rewriting the text. */
  async function settling(work) {
    submit.disabled = review.inert = true;
    await work().finally(() => (review.inert = false)).finally(showReview);
  }

  function rewrite(line) {
    dialog.close();
    selectLine(line);
  }

  async function showReview() {
    const [checked, untold, unsettled] = await Promise.all(["check", "untold", "unsettled"].map((what) => post(`cases/${state.study.id}/${what}`, payloadOf(state.edit))));
    if (!dialog.open) return;
    critical.askFor(untold);
    const warnings = [...checked, ...unexpandedMacros(state.edit.sections)];
    const lines = linesToConfirm(state.edit);
    const marks = linesToSettle(state.edit);
    const names = [...new Set([...openMarks(marks), ...unsettled])];
    const asked = names.length + marks.length > 0 && questions(names, marks, settling, rewrite);
    const written = state.edit.placed.filter((line) => !marks.includes(line) && !opened.sections[line.section].includes(line.text));
    const remove = (line) => settling(async () => change(withoutLine(state.edit, line)));
    fill(
      review,
      unreadNews().length > 0 && el("div", { class: "callout warn warnings" }, unreadNews()),
      asked,
      written.length > 0 && el("p", {}, "The report now says: ", el("ins", {}, [...new Set(written.map((line) => line.text))].join(" "))),
      warnings.length > 0 && el("ul", { class: "callout warn warnings" }, warnings.map((warning) => el("li", {}, warning))),
      lines.length > 0 && [
        el("p", {}, "The model did not assess these lines. Confirm that you have checked them on the images:"),
        el("ul", { class: "rows" }, lines.map((line) => el("li", {}, el("span", {}, line.text), button("Remove", () => remove(line))))),
      ],
      el("p", { class: "muted" }, role === "trainee" ? "The report stays preliminary until a reader signs it." : "A signed report cannot be changed, only amended."),
    );
    submit.textContent = warnings.length ? "Sign anyway" : lines.length ? "Confirm and sign" : "Sign report";
    submit.disabled = Boolean(asked);
    // Not the button: stray typing that opened this dialog would press it with its next space.
    (!signer.value ? signer : asked || (untold.length ? critical.node.querySelector("input") : signer)).focus();
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    dialog.inert = true;
    dialog.oncancel = (cancel) => cancel.preventDefault();
    if (critical.sentence()) addSentence("impression", critical.sentence(), told);
    told = critical.sentence() || told;
    try {
      await sign(signer.value.trim());
      dialog.close();
      if (state.record && state.record.status !== "draft") $("next-case").focus();
    } catch (error) {
      Object.assign(dialog, { inert: false, oncancel: null });
      throw error;
    }
  };
  await showReview();
}

async function amend() {
  const record = await write("amend", basis(), "No amendment was started.");
  if (!record) return;
  showStored(record);
  areaOf("findings").focus();
}

/** Shows what would go, and whose it is. A change that is made after that stops the discard. */
async function discardAmendment(reopenCase) {
  const isCurrent = forThisCase();
  await saveNow();
  if (!isCurrent()) return;
  const [{ study, record, edit }, shown] = [state, basis()];
  const { versions } = await get(`cases/${study.id}/history`);
  if (!isCurrent() || record.signature) return;
  const signed = versions[record.version - 2].sections;
  const change = (name) =>
    el("span", { class: "change" }, el("strong", {}, joined(capital(name), record.authors[name])), difference(signed[name], edit.sections[name]));
  const changes = Object.keys(signed).filter((name) => signed[name] !== edit.sections[name]).map(change);
  const text = el("span", { class: "stack" }, "The last signed version will stand.", changes.length > 0 && " These changes will be kept under Versions only:", changes);
  if (!(await confirmed("Discard the amendment", text, "Discard"))) return;
  if ((await write("discard-amendment", shown, "Nothing was discarded.")) === undefined) return;
  settle(state.edit);
  await reopenCase();
}

/** The rest of the answer may be a colleague's newer report, which must not pass for the one on screen. */
async function toggleLibrary() {
  const [{ study }, isCurrent] = [state, forThisCase()];
  const { in_library } = await post(`cases/${study.id}/library`, { keep: !state.record.in_library });
  if (isCurrent()) update({ record: { ...state.record, in_library } });
  notify(about(study.title, in_library ? "Added to your library. It can now come up as a similar case." : "Removed from your library."));
}

function showStatus() {
  const { record, session } = state;
  const isSigned = Boolean(record?.signature);
  $("report-status").textContent = record ? joined(capital(record.status), record.version > 1 && `version ${record.version}`) : "";
  $("report").dataset.status = $("report-status").dataset.kind = record?.status ?? "";
  $("signature").textContent = isSigned ? `Signed by ${record.signature.signer}, ${moment(record.signature.time)}` : "";
  const preliminary = record?.preliminary;
  $("preliminary").textContent = preliminary ? `Preliminary report by ${preliminary.signer}, ${moment(preliminary.time)}${preliminary.changed ? ", changed since" : ""}` : "";
  for (const id of ["sign", "normal", "open-macros"]) $(id).disabled = !isEditable();
  for (const id of ["open-export", "open-history", "delete-case"]) $(id).disabled = !record;
  $("delete-case").hidden = session.role !== "administrator" && Boolean(record) && (record.status !== "draft" || record.version > 1);
  $("open-changes").disabled = !state.analysis?.sentences.length;
  $("sign").hidden = isSigned;
  $("amend").hidden = !isSigned;
  $("amend").disabled = !state.edit;
  $("discard-amendment").hidden = isSigned || !(record?.version > 1);
  $("send").hidden = !isSigned || !session.pacs;
  $("library").hidden = !isSigned || session.demo;
  $("library").textContent = record?.in_library ? "In library" : "Add to library";
  press($("library"), record?.in_library);
}

export function setUpSigning(reopenCase) {
  $("sign").onclick = askToSign;
  $("amend").onclick = amend;
  $("library").onclick = toggleLibrary;
  $("discard-amendment").onclick = () => discardAmendment(reopenCase);
  watch(["record", "edit"], showStatus);
}
