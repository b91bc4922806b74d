// Exporting what is on screen, or an earlier signed version.

import { download, post, Problem } from "../api.js";
import { $, button, el, fill } from "../dom.js";
import { notify, openDialog } from "../notices.js";
import { isEditable, state } from "../state.js";
import { payloadOf, redraftsDone } from "./editor.js";
import { maskableImage } from "./masking.js";

let lastFormat = "pdf";

export function openExport(version = null) {
  const { formats, deidentified_warning } = state.session;
  const { study } = state;
  const teaching = el("div", { class: "stack", hidden: true });
  const deidentify = el("input", { type: "checkbox", onchange: showTeaching });
  let keyImages = null;

  async function report() {
    await redraftsDone();
    if (state.study?.id !== study.id) throw new Problem("Another case has been opened. Close this, and export again.");
    const edit = isEditable() && !version ? payloadOf(state.edit) : null;
    return { edit, version: version ?? (edit ? null : state.record.version) };
  }

  async function showTeaching() {
    teaching.hidden = !deidentify.checked;
    dialog.classList.toggle("wide", deidentify.checked);
    if (!deidentify.checked || keyImages) return;
    const warning = el("p", { class: "muted" }, deidentified_warning);
    fill(teaching, warning);
    const { images, identifiers } = await post(`cases/${study.id}/teaching-preview`, await report());
    keyImages = images.map(maskableImage);
    fill(
      teaching,
      warning,
      identifiers.length > 0 && el("p", { class: "callout bad", role: "alert" }, `The text may identify the patient: ${identifiers.join(", ")}`),
      el("p", { class: "callout warn" }, "Drag over any name, number or date in an image to black it out. An image that you do not tick is left out."),
      el("div", { class: "key-images" }, keyImages.map(({ node }) => node)),
    );
  }

  async function save(format) {
    lastFormat = format;
    const checked = keyImages?.map((image) => image.checked()).filter(Boolean) ?? [];
    const name = await download(`cases/${study.id}/export`, { format, deidentify: deidentify.checked, checked, ...(await report()) });
    dialog.close();
    notify(`Exported ${name}`);
  }

  const choice = ([format, label]) => button(label, () => save(format), { autofocus: format === lastFormat });
  const dialog = openDialog(version ? `Export version ${version}` : "Export the report", [
    !version && !state.record.signature && el("p", { class: "muted" }, state.record.preliminary ? "No reader has signed the report, so the file is marked as preliminary." : "The report is not signed, so the file is marked as a draft."),
    el("div", { class: "formats" }, Object.entries(formats).map(choice)),
    el("label", { class: "tick" }, deidentify, "De-identify for teaching"),
    teaching,
  ]);
}

export function setUpExports() {
  $("open-export").onclick = () => openExport();
}
