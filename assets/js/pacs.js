// The PACS: finding and fetching studies, sending signed reports, and the outbox.

import { latestOnly, post } from "./api.js";
import { $, button, el, fill, option } from "./dom.js";
import { confirmed, notify, openDialog, table } from "./notices.js";
import { state, watchValues } from "./state.js";
import { pollSoon } from "./status.js";
import { bringIn } from "./uploads.js";
import { count, moment } from "./words.js";

const FIELDS = [
  ["patient_name", "Patient name"],
  ["patient_id", "Patient ID"],
  ["accession", "Accession"],
  ["modality", "Modality"],
  ["date_from", "From", "date"],
  ["date_to", "To", "date"],
];
const askForDeliveries = latestOnly();
let server;
let lastQuery = {};

function serverChoice() {
  const select = el("select", { onchange: () => (server = select.value) }, state.session.pacs.map((name) => option(name)));
  select.value = server;
  return el("label", {}, "Server", select);
}

function openSearch() {
  const ask = latestOnly();
  const results = el("div", { class: "stack", "aria-live": "polite" });

  function row({ uid, patient, patient_id, date, accession, description }, from) {
    const fetchStudy = () => {
      dialog.close();
      return bringIn("Fetching from the PACS…", () => post("pacs/fetch", { uid, server: from }));
    };
    return [patient, patient_id, date, accession, description, button("Fetch", fetchStudy, { "aria-label": `Fetch ${patient} ${date}` })];
  }

  async function search(event) {
    event.preventDefault();
    const from = server;
    lastQuery = Object.fromEntries(new FormData(event.target));
    fill(results, el("p", { class: "muted" }, "Searching…"));
    const found = await ask("pacs/find", { query: lastQuery, server }).catch((error) => ({ error }));
    if (found?.error) fill(results, el("p", { class: "callout bad" }, found.error.message));
    else if (found) {
      const rows = found.studies.map((study) => row(study, from));
      fill(
        results,
        el("p", { class: "muted" }, found.note || `${count(rows.length, "study", "studies")} found.`),
        rows.length > 0 && table(["Patient", "ID", "Date", "Accession", "Study", ""], rows),
      );
    }
  }

  const field = ([name, label, type], index) =>
    el("label", {}, label, el("input", { name, type, value: lastQuery[name], autocomplete: "off", autofocus: index === 0 }));
  const form = el("form", { class: "query", onsubmit: search }, FIELDS.map(field), serverChoice(), el("button", { class: "primary" }, "Search"));
  const dialog = openDialog("Find a study in the PACS", [form, results], { wide: true });
}

function announceDelivery({ state: stage, server: to, error }) {
  if (stage === "sent") notify(`Sent: ${to} has confirmed the report.`);
  else notify(`Not sent yet. ${error} The report waits in the outbox.`, { kind: "warn" });
}

async function send() {
  $("send").disabled = true;
  try {
    const deliveries = await post("pacs/send", { case_id: state.study.id, server });
    announceDelivery(deliveries.find((delivery) => delivery.state !== "sent") ?? deliveries[0]);
  } finally {
    $("send").disabled = false;
  }
  await Promise.all([pollSoon(), showDeliveries()]);
}

async function chooseAndSend() {
  const { study } = state;
  const risk = "This case has no patient ID. The PACS cannot file the report under its patient, and may put it with other reports that have none.";
  if (!study.has_patient_id && !((await confirmed("Send without a patient?", risk, "Send anyway")) && study === state.study)) return;
  if (state.session.pacs.length === 1) return send();
  const go = () => (dialog.close(), send());
  const dialog = openDialog("Send the report", el("div", { class: "query" }, serverChoice()), {
    actions: [button("Send", go, { class: "primary", autofocus: true })],
  });
}

async function openOutbox() {
  const list = el("div");

  function row({ id, title, version, format, server: to, queued, attempts, error }) {
    const act = (action) => async () => {
      const delivery = await post(`pacs/outbox/${id}/${action}`);
      if (delivery) announceDelivery(delivery);
      await Promise.all([show(), pollSoon()]);
    };
    const actions = el("div", { class: "actions" }, button("Retry", act("retry"), { "data-key": id }), button("Cancel", act("cancel")));
    return [el("span", { class: "identifying" }, title), `${format}, version ${version}`, to, moment(queued), `${count(attempts, "try", "tries")}. ${error}`, actions];
  }

  async function show() {
    const rows = (await post("pacs/outbox")).map(row);
    fill(list, rows.length ? table(["Patient", "Report", "To", "Since", "Why it waits", ""], rows) : el("p", {}, "Nothing is waiting."));
  }

  await show();
  openDialog("Outbox", [el("p", { class: "muted" }, "These reports are tried again until the archive confirms them."), list], { wide: true });
}

async function showDeliveries() {
  const { study, record } = state;
  const deliveries = record?.signature ? await askForDeliveries("pacs/outbox", { case_id: study.id }) : [];
  if (!deliveries || study !== state.study) return;
  const words = deliveries
    .filter(({ version }) => version === record.version)
    .map(({ state: stage, server: to }) => (stage === "sent" ? `Sent to ${to}` : `Waiting to be sent to ${to}`));
  $("deliveries").textContent = [...new Set(words)].join(" · ");
}

export function setUpPacs() {
  if (!state.session.pacs) return;
  [server] = state.session.pacs;
  $("open-pacs").hidden = $("open-outbox").hidden = false;
  $("open-pacs").onclick = openSearch;
  $("open-outbox").onclick = openOutbox;
  $("send").onclick = chooseAndSend;
  watchValues(() => [state.study, state.record?.status, state.status?.outbox], () => {
    $("outbox-count").textContent = state.status?.outbox ?? 0;
    $("open-outbox").classList.toggle("attention", state.status?.outbox > 0);
    $("deliveries").textContent = "";
    showDeliveries();
  });
}
