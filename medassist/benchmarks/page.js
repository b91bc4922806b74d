// The page benchmark's stopwatch. It runs in the page, so that the time to drive the browser is not counted.

const frame = () => new Promise(requestAnimationFrame);
const canvas = () => document.querySelector(".pane canvas");
const openCase = () => location.hash.slice(1);
const isOnScreen = () => canvas().dataset.shown?.includes(openCase());
const isDrafted = () => !document.getElementById("text-findings").readOnly;
const hasNeighbours = () => document.querySelector(".card:not(.earlier)");
const listed = () => document.getElementById("worklist-count").textContent;

/** Each gives the test for its end, from the state before the user acts. */
const GOALS = {
  image: (before = openCase()) => () => openCase() !== before && isOnScreen(),
  case: (hasImage = GOALS.image()) => () => hasImage() && isDrafted() && hasNeighbours(),
  list: (before = listed()) => () => listed() !== before,
};

window.stopwatch = {
  /** `times` will be from the next event of this type to the end of the frame that shows each goal. */
  arm(type, goals) {
    const acted = new Promise((resolve) => addEventListener(type, resolve, { once: true, capture: true }));
    this.times = Promise.all(
      goals.map(async (goal) => {
        const isReached = GOALS[goal]();
        const { timeStamp } = await acted;
        do await frame();
        while (!isReached());
        await frame();
        return performance.now() - timeStamp;
      }),
    );
    this.times.then((times) => (this.result = times));
    this.result = null;
  },

  /** The time between frames while the mouse, which is down, moves before each. */
  async drag([clientX, clientY, frames]) {
    const times = [];
    for (let step = 0, last = performance.now(); step < frames; step++) {
      const sway = { clientX: clientX + 40 * Math.sin(step / 5), clientY: clientY + 40 * Math.cos(step / 5) };
      canvas().dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, ...sway }));
      await frame();
      times.push(-last + (last = performance.now()));
    }
    return times;
  },
};
