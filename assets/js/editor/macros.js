// The user's own pieces of text. Typing `.name` and a space inserts one.

import { post } from "../api.js";
import { $, button, el, fill, iconButton } from "../dom.js";
import { openDialog } from "../notices.js";
import { isEditable, state } from "../state.js";
import { areaOf, insertAtCaret, SECTIONS } from "./fields.js";

let macros = [];

function expand(event, section) {
  const area = areaOf(section);
  if (event.data !== " " || !isEditable()) return;
  const before = ` ${area.value.slice(0, area.selectionStart)}`.replaceAll("\n", " ").toLowerCase();
  const macro = macros.find(({ name }) => before.endsWith(` .${name.toLowerCase()}`));
  if (!macro) return;
  event.preventDefault();
  insertAtCaret(`${macro.text} `, section, macro.name.length + 1);
}

function openMacros() {
  const list = el("ul", { class: "rows" });
  const name = el("input", { required: true, maxlength: 60 });
  const text = el("textarea", { required: true, rows: 3 });

  function show(stored) {
    macros = stored;
    const row = (macro) =>
      el(
        "li",
        {},
        el("span", {}, el("kbd", {}, `.${macro.name}`), " ", macro.text),
        button("Insert", () => insert(macro), { "aria-label": `Insert ${macro.name}` }),
        button("Edit", () => ([name.value, text.value] = [macro.name, macro.text]), { "aria-label": `Edit ${macro.name}` }),
        iconButton("delete", `Delete ${macro.name}`, async () => show(await post("macros/delete", { name: macro.name }))),
      );
    fill(list, macros.map(row));
  }

  function insert(macro) {
    dialog.close();
    insertAtCaret(macro.text);
  }

  async function save(event) {
    event.preventDefault();
    show(await post("macros", { name: name.value.trim().replace(/^\./, ""), text: text.value }));
    event.target.reset();
  }

  show(macros);
  const dialog = openDialog("Macros", [
    el("p", { class: "muted" }, "In the report, type a full stop, the macro's name and a space."),
    list,
    el(
      "form",
      { class: "stack", onsubmit: save },
      el("label", { class: "pair" }, "Name", name),
      el("label", { class: "pair" }, "Text", text),
      el("button", { class: "primary" }, "Save macro"),
    ),
  ]);
  (list.querySelector("button") ?? name).focus();
}

export function setUpMacros() {
  macros = state.session.macros;
  $("open-macros").onclick = openMacros;
  for (const section of SECTIONS) areaOf(section).addEventListener("beforeinput", (event) => expand(event, section));
}
