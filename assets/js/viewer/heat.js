// A finding's heat map as a translucent picture.

const SIZE = 160;
// Weak evidence stays clear, so that the radiograph shows through.
export const FAINTEST = 0.35;

/** The grid is smoothed before it is coloured: smoothing the colours would show its cells. */
export function heatPicture(grid) {
  const cells = new ImageData(grid[0].length, grid.length);
  grid.flat().forEach((value, cell) => cells.data.set([255 * value, 0, 0, 255], 4 * cell));
  const small = new OffscreenCanvas(cells.width, cells.height);
  small.getContext("2d").putImageData(cells, 0, 0);

  const canvas = new OffscreenCanvas(SIZE, SIZE);
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.imageSmoothingQuality = "high";
  context.drawImage(small, 0, 0, SIZE, SIZE);
  const image = context.getImageData(0, 0, SIZE, SIZE);
  for (let at = 0; at < image.data.length; at += 4) {
    const heat = Math.max(0, (image.data[at] / 255 - FAINTEST) / (1 - FAINTEST));
    image.data.set([200 + 110 * heat, 20 + 200 * heat * heat, 110 - 130 * heat, 400 * heat], at);
  }
  context.putImageData(image, 0, 0);
  return canvas;
}
