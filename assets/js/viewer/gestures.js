// The mouse, fingers and keys on a pane.

import { clamp, shiftWindow, zoomBy } from "./display.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const WINDOW_DRAG = 400;
const REACH = 8;

export const isMeasuring = (tool) => tool === "ruler" || tool === "ratio";

/** `viewer` gives the `tool()`, and hears when a pane is `touched`, has `changed` or has `measured` a line. */
export function attachGestures(pane, viewer) {
  const { canvas } = pane;
  const pointers = new Map();
  let drag = null;

  const unit = () => Math.min(canvas.clientWidth, canvas.clientHeight);
  const where = (event) => ({ x: event.offsetX, y: event.offsetY });
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

  function inPicture(point) {
    const { x, y } = pane.toScreen.inverse().transformPoint(point);
    return { x: clamp(x, 0, pane.picture.width), y: clamp(y, 0, pane.picture.height) };
  }

  function zoomAt({ x, y }, factor) {
    zoomBy(pane.look, factor, (x - canvas.clientWidth / 2) / unit(), (y - canvas.clientHeight / 2) / unit());
  }

  function shift(tool, right, down) {
    if (tool === "window") shiftWindow(pane.look, right / WINDOW_DRAG, down / WINDOW_DRAG);
    if (tool === "pan") {
      pane.look.panX += right / unit();
      pane.look.panY += down / unit();
    }
  }

  function beginLine(point) {
    const { a, b } = pane.toScreen;
    pane.own.measurements.begin(viewer.tool(), inPicture(point), REACH / Math.hypot(a, b));
  }

  function listen(type, handle) {
    canvas.addEventListener(type, (event) => pane.picture && handle(event) !== false && viewer.changed());
  }

  listen("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, where(event));
    viewer.touched(pane);
    pane.crosshair = null;
    const tool = event.button === 2 ? "window" : event.button === 1 || event.shiftKey ? "pan" : viewer.tool();
    const { measurements } = pane.own;
    drag = { tool, start: where(event), isSecondClick: Boolean(measurements.moving) };
    if (pointers.size > 1) {
      drag.tool = "pinch";
      if (measurements.moving) measurements.finish();
    } else if (isMeasuring(tool) && !measurements.moving) beginLine(drag.start);
  });

  listen("pointermove", (event) => {
    const [last, point] = [pointers.get(event.pointerId), where(event)];
    if (!last && !pane.own.measurements.moving) return false;
    pane.own.measurements.move(inPicture(point));
    if (!last) return true;
    pointers.set(event.pointerId, point);
    const other = [...pointers.values()].find((finger) => finger !== point);
    if (other) zoomAt(other, distance(point, other) / (distance(last, other) || 1));
    const share = other ? 0.5 : 1;
    shift(other ? "pan" : drag.tool, share * (point.x - last.x), share * (point.y - last.y));
  });

  listen("pointerup", (event) => {
    if (!pointers.delete(event.pointerId) || !isMeasuring(drag.tool)) return false;
    // A click without a drag leaves the line's end on the pointer until the next click.
    if (!drag.isSecondClick && distance(drag.start, where(event)) < 3) return false;
    pane.own.measurements.move(inPicture(where(event)));
    viewer.measured(pane, pane.own.measurements.finish());
  });

  listen("wheel", (event) => {
    event.preventDefault();
    zoomAt(where(event), Math.exp(-clamp(event.deltaY, -100, 100) / 500));
  });

  listen("keydown", (event) => {
    const [tool, { measurements }, arrow] = [viewer.tool(), pane.own, ARROWS[event.key]];
    const isPlacing = event.key === "Enter" && isMeasuring(tool);
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || isPlacing)) return false;
    event.preventDefault();
    const [right, down] = (arrow ?? [0, 0]).map((step) => step * (event.shiftKey ? 1 : 10));
    if (!isMeasuring(tool)) return shift(tool, right, down);
    const { x, y } = pane.crosshair ?? { x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 };
    pane.crosshair = { x: clamp(x + right, 0, canvas.clientWidth), y: clamp(y + down, 0, canvas.clientHeight) };
    measurements.move(inPicture(pane.crosshair));
    if (isPlacing && measurements.moving) viewer.measured(pane, measurements.finish());
    else if (isPlacing) beginLine(pane.crosshair);
  });

  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("focus", () => viewer.touched(pane));
}
