// Undo and redo over whole edits. The browser's own forgets everything when a script changes the text.

const MOST_STEPS = 200;
const PAUSE_MS = 1000;

export class History {
  past = [];
  future = [];
  #run = null;

  /** Typing in one section without a pause is one step. */
  record(before, typedSection) {
    const now = performance.now();
    const continues = typedSection && this.#run?.section === typedSection && now - this.#run.time < PAUSE_MS;
    if (!continues) this.past = [...this.past.slice(1 - MOST_STEPS), before];
    this.#run = { section: typedSection, time: now };
    this.future = [];
  }

  undo(current) {
    return this.#step(this.past, this.future, current);
  }

  redo(current) {
    return this.#step(this.future, this.past, current);
  }

  #step(from, to, current) {
    this.#run = null;
    if (!from.length) return current;
    to.push(current);
    return from.pop();
  }
}
