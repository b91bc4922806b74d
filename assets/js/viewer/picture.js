// A view's 16-bit pixels, and their windowed copy on a canvas.

import { request } from "../api.js";

const MOST_KEPT = 8;
const WHITE = 65535;
const kept = new Map();

/** The most recent pictures stay in memory, so switching views or opening a preloaded case is instant. */
export function loadPicture(path) {
  const picture = kept.get(path) ?? fetchPicture(path);
  kept.delete(path);
  kept.set(path, picture);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  picture.catch(() => kept.delete(path));
  return picture;
}

async function fetchPicture(path) {
  const response = await request(path);
  const width = Number(response.headers.get("X-Width"));
  const levels = new Uint16Array(await response.arrayBuffer());
  return new Picture({ levels, width, height: levels.length / width });
}

function halved({ levels, width, height }) {
  const half = { width: width >> 1, height: height >> 1 };
  const means = new Uint16Array(half.width * half.height);
  for (let y = 0, to = 0; y < half.height; y++) {
    for (let x = 0, from = 2 * y * width; x < half.width; x++, from += 2) {
      means[to++] = (levels[from] + levels[from + 1] + levels[from + width] + levels[from + width + 1]) >> 2;
    }
  }
  return { ...half, levels: means };
}

class Picture {
  constructor(full) {
    this.width = full.width;
    this.height = full.height;
    this.pyramid = [full];
  }

  /** The smallest copy that still has a pixel for each pixel of the screen. */
  layerFor(scale) {
    const depth = Math.max(0, Math.floor(Math.log2(Math.min(1 / scale, this.width, this.height))));
    while (this.pyramid.length <= depth) this.pyramid.push(halved(this.pyramid.at(-1)));
    return this.pyramid[depth];
  }
}

/** Windows only the part that is on screen, at about the screen's resolution, whatever the picture's size. */
export class Painter {
  canvas = document.createElement("canvas");
  greys = new Uint32Array(WHITE + 1);

  /** `context` is in the picture's coordinates, of which `visible` is the part on screen. */
  paint(context, picture, visible, scale, look) {
    const layer = picture.layerFor(scale);
    const [stepX, stepY] = [picture.width / layer.width, picture.height / layer.height];
    const left = Math.max(0, Math.floor(visible.left / stepX) - 1);
    const top = Math.max(0, Math.floor(visible.top / stepY) - 1);
    const width = Math.min(layer.width, Math.ceil(visible.right / stepX) + 1) - left;
    const height = Math.min(layer.height, Math.ceil(visible.bottom / stepY) + 1) - top;
    if (width <= 0 || height <= 0) return;
    const wanted = [left, top, width, height, look.level, look.width, look.inverted].join();
    if (layer !== this.layer || wanted !== this.painted) {
      this.#window(layer, left, top, width, height, look);
      [this.layer, this.painted] = [layer, wanted];
    }
    context.drawImage(this.canvas, left * stepX, top * stepY, width * stepX, height * stepY);
  }

  #window({ levels, width: stride }, left, top, width, height, look) {
    const { greys } = this;
    const [black, slope] = [(look.level - look.width / 2) * WHITE, 255 / (look.width * WHITE)];
    for (let level = 0; level <= WHITE; level++) {
      const grey = Math.max(0, Math.min(255, Math.round((level - black) * slope)));
      greys[level] = 0xff000000 | (0x010101 * (look.inverted ? 255 - grey : grey));
    }
    if (this.image?.width !== width || this.image.height !== height) {
      this.image = new ImageData(width, height);
      Object.assign(this.canvas, { width, height });
    }
    const pixels = new Uint32Array(this.image.data.buffer);
    for (let y = 0, to = 0; y < height; y++) {
      for (let from = (top + y) * stride + left, end = from + width; from < end; ) pixels[to++] = greys[levels[from++]];
    }
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
  }
}
