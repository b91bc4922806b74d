// Exporting what is on screen, or an earlier signed version.

import { download } from "../api.js";
import { $, button, el } from "../dom.js";
import { notify, openDialog } from "../notices.js";
import { isEditable, state } from "../state.js";
import { payloadOf, redraftsDone } from "./editor.js";

let lastFormat = "pdf";

export function openExport(version = null) {
  const { formats, deidentified_warning } = state.session;
  const warning = el("p", { class: "callout warn", hidden: true }, deidentified_warning);
  const deidentify = el("input", { type: "checkbox", onchange: () => (warning.hidden = !deidentify.checked) });

  async function save(format) {
    lastFormat = format;
    await redraftsDone();
    const edit = isEditable() && !version ? payloadOf(state.edit) : null;
    const wanted = { format, deidentify: deidentify.checked, edit, version: version ?? (edit ? null : state.record.version) };
    const name = await download(`cases/${state.study.id}/export`, wanted);
    dialog.close();
    notify(`Exported ${name}`);
  }

  const choice = ([format, label]) => button(label, () => save(format), { autofocus: format === lastFormat });
  const dialog = openDialog(version ? `Export version ${version}` : "Export the report", [
    !version && !state.record.signature && el("p", { class: "muted" }, "The report is not signed, so the file is marked as a draft."),
    el("div", { class: "formats" }, Object.entries(formats).map(choice)),
    el("label", { class: "tick" }, deidentify, "De-identify for teaching"),
    warning,
  ]);
}

export function setUpExports() {
  $("open-export").onclick = () => openExport();
}
