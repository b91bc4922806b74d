// How a picture is shown. Its look (zoom, pan, window) can be shared by linked panes; its pose is its own.

/** Level and width, as fractions of the range that the file displays. */
export const PRESETS = {
  Default: [0.5, 1],
  Lung: [0.36, 0.66],
  Mediastinum: [0.74, 0.52],
  Bone: [0.64, 0.72],
  "High contrast": [0.5, 0.6],
};

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export const plainLook = () => ({ zoom: 1, panX: 0, panY: 0, level: 0.5, width: 1, inverted: false });

export const plainPose = () => ({ turns: 0, flipped: false });

export function shiftWindow(look, wider, darker) {
  look.width = clamp(look.width * Math.exp(wider), 0.002, 4);
  look.level = clamp(look.level + darker * Math.max(look.width, 0.05), -0.5, 1.5);
}

/** Keeps still the point at `x`, `y` from the pane's centre, in the units of the pan. */
export function zoomBy(look, factor, x = 0, y = 0) {
  const zoom = clamp(look.zoom * factor, 0.25, 40);
  look.panX = x + ((look.panX - x) * zoom) / look.zoom;
  look.panY = y + ((look.panY - y) * zoom) / look.zoom;
  look.zoom = zoom;
}

/** From the picture's pixels to the pane's. A pan is in units of the pane's shorter side. */
export function placement(picture, spacing, look, pose, paneWidth, paneHeight) {
  const aspect = spacing ? spacing.row_mm / spacing.column_mm : 1;
  const sides = [picture.width, picture.height * aspect];
  const [across, down] = pose.turns % 2 ? sides.reverse() : sides;
  const scale = look.zoom * Math.min(paneWidth / across, paneHeight / down);
  const unit = Math.min(paneWidth, paneHeight);
  return new DOMMatrix()
    .translate(paneWidth / 2 + look.panX * unit, paneHeight / 2 + look.panY * unit)
    .scale(pose.flipped ? -1 : 1, 1)
    .rotate(90 * pose.turns)
    .scale(scale, scale * aspect)
    .translate(-picture.width / 2, -picture.height / 2);
}

/** The upright box that holds a box after a transform by quarter turns. */
export function transformedBox(matrix, left, top, right, bottom) {
  const [a, b] = [matrix.transformPoint({ x: left, y: top }), matrix.transformPoint({ x: right, y: bottom })];
  return new DOMRect(Math.min(a.x, b.x), Math.min(a.y, b.y), Math.abs(a.x - b.x), Math.abs(a.y - b.y));
}
