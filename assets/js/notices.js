// Messages and dialogs.

import { Problem } from "./api.js";
import { $, button, el, fill, iconButton } from "./dom.js";

const MOST_NOTICES = 3;
const MOST_DETAILS = 200;

/** Good news fades. A warning or an error (`kind` "warn" or "bad") stays until it is dismissed. */
export function notify(text, { kind = "good", details = [], outlastsCase = false } = {}) {
  const lines = details.slice(0, MOST_DETAILS);
  if (details.length > lines.length) lines.push(`and ${details.length - lines.length} more`);
  const notice = el(
    "div",
    { class: `notice callout ${kind}${outlastsCase ? " lasting" : ""}`, role: kind === "good" ? "status" : "alert" },
    el("div", {}, text, lines.length > 0 && el("ul", { class: "scroll" }, lines.map((line) => el("li", {}, line)))),
    iconButton("close", "Dismiss", () => notice.remove()),
  );
  const place = document.querySelector("#room dialog[open] .dialog-notices") ?? $("notices");
  const others = [...place.children].filter((other) => other.textContent !== notice.textContent);
  fill(place, others.slice(1 - MOST_NOTICES), notice);
  if (kind === "good") setTimeout(() => notice.remove(), 4000);
}

export const clearNotices = () => fill($("notices"));

export const clearCaseNotices = () => fill($("notices"), [...$("notices").querySelectorAll(".lasting")]);

/** Every action of the user is an async function that nobody awaits, so its failure is shown from here. */
export function showFailures() {
  window.addEventListener("unhandledrejection", (event) => {
    if (!(event.reason instanceof Problem)) return;
    event.preventDefault();
    notify(event.reason.message, { kind: "bad" });
  });
}

export function openDialog(title, body, { actions = [], wide = false } = {}) {
  const dialog = el(
    "dialog",
    { class: wide && "wide", "aria-label": title, onclose: () => dialog.remove() },
    el("header", {}, el("h2", {}, title), iconButton("close", "Close", () => dialog.close())),
    el("div", { class: "dialog-notices" }),
    el("div", { class: "dialog-body scroll" }, body),
    actions.length > 0 && el("footer", {}, actions),
  );
  $("room").append(dialog);
  dialog.showModal();
  return dialog;
}

/** Asks before something that cannot be undone. */
export function confirmed(title, text, action) {
  return new Promise((resolve) => {
    const actions = [
      button("Cancel", () => dialog.close(), { autofocus: true }),
      button(action, () => dialog.close("yes"), { class: "danger" }),
    ];
    const dialog = openDialog(title, el("p", {}, text), { actions });
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}

export const table = (headings, rows) =>
  el(
    "table",
    {},
    el("thead", {}, el("tr", {}, headings.map((heading) => el("th", {}, heading)))),
    el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))))),
  );
