// The user's own pieces of text. Typing `.name` and ending the word inserts one.

import { post } from "../api.js";
import { $, button, el, fill, iconButton } from "../dom.js";
import { confirmed, openDialog } from "../notices.js";
import { forAnyCase } from "../scope.js";
import { isEditable, state } from "../state.js";
import { areaOf, insertAtCaret, replaceAtCaret, SECTIONS } from "./fields.js";
import { selectField, withStarters } from "./starter-macros.js";

let macros = [];

/** Where typing began in the field that has the focus. */
let typedFrom = null;

/** The full stop must start a word, follow a sentence, or be the first key typed: "e.g" calls no macro. */
function macroBefore({ value, selectionStart: caret, selectionEnd }) {
  const called = macros.filter(({ name }) => {
    const start = caret - name.length - 1;
    const isApart = start === typedFrom || !/[\p{L}\p{N}]/u.test(value[start - 1] ?? "");
    return start >= 0 && isApart && value.slice(start, caret).toLowerCase() === `.${name.toLowerCase()}`;
  });
  return caret === selectionEnd && (called.find(({ name }) => value.endsWith(name, caret)) ?? called[0]);
}

/** @type {(area: HTMLTextAreaElement, text: string) => boolean} */
const selectFirstField = (area, text) => selectField(area, area.selectionStart - text.length, area.selectionStart);

/** The key that ended the name then does what it always does, unless a field is selected, which it would fill. */
function expand(section) {
  const macro = isEditable() && typedFrom !== null && macroBefore(areaOf(section));
  if (macro) replaceAtCaret(macro.text, section, macro.name.length + 1);
  return Boolean(macro) && selectFirstField(areaOf(section), macro.text);
}

/** For the Sign dialog: a name that was pasted, or ended in some other way, is still in the text. */
export function unexpandedMacros(sections) {
  const words = new Set(Object.values(sections).join(" ").toLowerCase().match(/(?<![\p{L}\p{N}])\.[\p{L}\p{N}_-]+/gu));
  return macros.filter(({ name }) => words.has(`.${name.toLowerCase()}`)).map(({ name }) => `“.${name}” is the name of a macro, not its text.`);
}

function watchTyping(section) {
  const area = areaOf(section);
  area.addEventListener("beforeinput", (event) => {
    if ((event.data === " " || event.inputType === "insertLineBreak") && expand(section)) event.preventDefault();
    // After T or Y, the first word would be stuck to the last sentence.
    const isAtSentenceEnd = area.selectionStart === area.value.length && /\p{L}[.!?]$/u.test(area.value.slice(-2));
    if (typedFrom === null && isAtSentenceEnd && isEditable() && /^[\p{L}\p{N}]/u.test(event.data ?? "")) area.setRangeText(" ", area.selectionStart, area.selectionEnd, "end");
    typedFrom ??= area.selectionStart;
  });
  area.addEventListener("keydown", (event) => {
    if (event.key === "Tab" && !event.shiftKey && isEditable() && (expand(section) || selectField(area, area.selectionEnd))) event.preventDefault();
  });
  // Also on the way to the Sign dialog. Another window taking the focus does not end a name.
  area.addEventListener("blur", () => {
    if (document.activeElement === area) return;
    expand(section);
    typedFrom = null;
  });
}

function openMacros() {
  const list = el("ul", { class: "rows" });
  const name = el("input", { required: true, maxlength: 60 });
  const text = el("textarea", { required: true, rows: 3 });
  let editing = null;

  function show(stored) {
    macros = withStarters(stored);
    const row = (macro) =>
      el(
        "li",
        {},
        el("span", {}, el("kbd", {}, `.${macro.name}`), " ", macro.text),
        button("Insert", () => insert(macro), { "aria-label": `Insert ${macro.name}` }),
        button("Edit", () => ([name.value, text.value, editing] = [macro.name, macro.text, macro.name]), { "aria-label": `Edit ${macro.name}` }),
        !macro.isStarter && iconButton("delete", `Delete ${macro.name}`, async () => show(await post("macros/delete", { name: macro.name }))),
      );
    fill(list, macros.map(row));
  }

  function insert(macro) {
    dialog.close();
    if (!isEditable()) return;
    insertAtCaret(macro.text);
    selectFirstField(document.activeElement, macro.text);
  }

  async function save(event) {
    event.preventDefault();
    const macro = { name: name.value.trim().replace(/^\./, ""), text: text.value };
    const stored = await post("macros", { ...macro, replace: macro.name === editing }).catch(async (error) => {
      if (error.status !== 409) throw error;
      return (await confirmed("Replace the macro", `${error.message} Its text will be lost.`, "Replace")) && post("macros", macro);
    });
    if (!stored) return;
    show(stored);
    editing = null;
    event.target.reset();
  }

  show(macros);
  const dialog = openDialog("Macros", [
    el("p", { class: "muted" }, "In the report, type a full stop, the macro's name, and a space or Enter. Tab goes to the next [field]."),
    list,
    el(
      "form",
      { class: "stack", onsubmit: save },
      el("label", { class: "pair" }, "Name", name),
      el("label", { class: "pair" }, "Text", text),
      el("button", { class: "primary" }, "Save macro"),
    ),
  ]);
  forAnyCase(dialog);
  (list.querySelector("button") ?? name).focus();
}

export function setUpMacros() {
  macros = withStarters(state.session.macros);
  $("open-macros").onclick = openMacros;
  for (const section of SECTIONS) watchTyping(section);
}
