// Keeping the model's sentences apart from the clinician's, in text that they share.
//
// An edit is `{ sections, draft, placed }`: the text, the model's latest sentences, and those that it put
// into the text. A sentence is the model's to rewrite only while it stands there whole, with nothing typed
// in front of it in the same sentence. All other text is the clinician's. No function here changes its input.

export const DRAFTED = ["findings", "impression"];

const same = (a, b) => a.section === b.section && a.key === b.key;

/** Where the sentence stands whole in the text, or -1. */
export function locate(text, sentence) {
  for (let at = text.indexOf(sentence); at >= 0; at = text.indexOf(sentence, at + 1)) {
    let before = at - 1;
    while (text[before] === " ") before--;
    if (before < 0 || ".!?:\n".includes(text[before])) return at;
  }
  return -1;
}

/** After unfinished text, a sentence starts a line of its own. */
export function inserted(text, at, sentence) {
  const [before, after] = [text.slice(0, at), text.slice(at)];
  const lead = /(^|\n|[.!?:] )$/.test(before.slice(-2)) ? "" : /[.!?:]$/.test(before.slice(-1)) ? " " : "\n";
  return before + lead + sentence + (/^\S/.test(after) ? " " : "") + after;
}

export function replaced(text, sentence, wording) {
  const at = locate(text, sentence);
  if (at < 0) return text;
  const [before, after] = [text.slice(0, at), text.slice(at + sentence.length)];
  if (wording) return before + wording + after;
  const hasOwnLine = before.endsWith("\n") && after.startsWith("\n");
  if (after.startsWith(" ") || hasOwnLine) return before + after.slice(1);
  return (before.endsWith(" ") && !/^\S/.test(after) ? before.slice(0, -1) : before) + after;
}

/** It holds the place of a denial, until the clinician has looked for the findings in its `look_for`. */
export const isMark = (line) => line.look_for?.length > 0;

/** A mark that is cut and pasted back is still a mark, and not the clinician's text. */
export function withText(edit, section, text) {
  const kept = edit.placed.filter((line) => line.section !== section || text.includes(line.text));
  const isBack = (line) => line.section === section && text.includes(line.text) && !kept.some((other) => same(other, line));
  return { ...edit, sections: { ...edit.sections, [section]: text }, placed: [...kept, ...edit.draft.filter(isMark).filter(isBack)] };
}

/** Another wording is still the model's. An empty one removes the sentence. */
export function reworded(edit, line, wording) {
  const placed = edit.placed.map((other) => (same(other, line) && wording ? { ...other, text: wording } : other));
  return withText({ ...edit, placed }, line.section, replaced(edit.sections[line.section], line.text, wording));
}

/** At the clinician's word a line goes wherever it stands, also behind text that they typed. */
export function withoutLine(edit, line) {
  const text = edit.sections[line.section];
  if (locate(text, line.text) >= 0) return reworded(edit, line, "");
  return withText(edit, line.section, text.replace(text.includes(` ${line.text}`) ? ` ${line.text}` : line.text, ""));
}

export const withConfirmed = (edit, lines) => ({
  ...edit,
  placed: edit.placed.map((line) =>
    lines.some((other) => same(line, other)) ? { ...line, needs_confirmation: false } : line,
  ),
});

export const linesToConfirm = (edit) => edit.placed.filter((line) => line.needs_confirmation && !isMark(line));

export const linesToSettle = (edit) => edit.placed.filter(isMark);

export const draftedAs = (edit, line) => edit.draft.find((sentence) => same(sentence, line));

/** Brings the text in line with a new draft, in which the findings named in `present` are asserted or marked. */
export function merged(edit, draft, present) {
  const sections = { ...edit.sections };
  const placed = [];
  for (const section of DRAFTED) {
    const [before, after, lines] = [edit.draft, draft, edit.placed].map((all) =>
      all.filter((sentence) => sentence.section === section),
    );
    const result = mergedSection(sections[section], lines, before, after, present);
    sections[section] = result.text;
    placed.push(...result.lines);
  }
  return { ...edit, sections, draft, placed };
}

function mergedSection(text, lines, before, after, present) {
  const whole = (sentences) => sentences.map((sentence) => sentence.text).join(" ");
  const isAmong = (sentences, wanted) => sentences.some((other) => same(other, wanted) && other.text === wanted.text);
  const isOutdated = (line) =>
    line.denies
      ? line.denies.some((finding) => present.includes(finding))
      : !before.some((old) => same(old, line) && isAmong(after, old));
  const outdated = lines.filter((line) => isOutdated(line) && locate(text, line.text) >= 0);
  const isUntouched = text === whole(before) && before.every((old) => isAmong(lines, old));
  // A mark may keep its words while the findings behind it change.
  const withMarks = (line) => ({ ...line, look_for: after.find((now) => same(now, line) && isMark(now))?.look_for ?? line.look_for });
  lines = lines.filter((line) => !outdated.includes(line)).map(withMarks);
  if (isUntouched) {
    return { text: whole(after), lines: after.map((sentence) => lines.find((line) => same(line, sentence)) ?? sentence) };
  }

  // Where the clinician has taken the wording over, only a finding that is present, or a mark, is added to it.
  const isWanted = (sentence) =>
    outdated.length > 0 || !before.length || isMark(sentence) || sentence.findings.some((finding) => present.includes(finding));
  // A sentence that only drops one of the findings that it offered adds nothing to the clinician's version of it.
  const saysLess = ({ findings }, old) =>
    old.findings.length > findings.length && findings.every((name) => present.includes(name) && old.findings.includes(name));
  const isSaid = (sentence) =>
    !isMark(sentence) && !outdated.some((line) => same(line, sentence)) &&
    before.some((old) => same(old, sentence) && !isMark(old) && saysLess(sentence, old));
  const standing = (sentence) => {
    const line = [...outdated, ...lines].find((other) => same(other, sentence));
    return line && locate(text, line.text) >= 0 && line;
  };
  for (const [index, sentence] of after.entries()) {
    if (isAmong(before, sentence) || !isWanted(sentence) || isSaid(sentence) || locate(text, sentence.text) >= 0) continue;
    const old = outdated.find((line) => same(line, sentence));
    const previous = after.slice(0, index).map(standing).findLast(Boolean);
    const next = after.slice(index + 1).map(standing).find(Boolean);
    const beside = old ?? (previous ? null : (next ?? outdated[0]));
    const at = beside ? locate(text, beside.text) : previous ? locate(text, previous.text) + previous.text.length : text.length;
    text = inserted(text, at, sentence.text);
    lines = [...lines.filter((line) => !same(line, sentence)), sentence];
  }
  for (const line of outdated) {
    const moved = after.find((sentence) => sentence.text === line.text);
    if (moved) lines.push(moved);
    else text = replaced(text, line.text, "");
  }
  return { text, lines };
}

/** Puts a template in place of the model's sentences. Each of its lines lists the findings that it `denies`. */
export function templated(edit, template) {
  let result = edit.placed.reduce((partial, line) => reworded(partial, line, ""), edit);
  for (const line of template) {
    const text = result.sections[line.section];
    if (locate(text, line.text) >= 0) continue;
    result = withText({ ...result, placed: [...result.placed, line] }, line.section, inserted(text, text.length, line.text));
  }
  return result;
}
