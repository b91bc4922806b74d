// @ts-check
// Runs on the browser's audio thread, and hands each block of samples to the page.

const { AudioWorkletProcessor, registerProcessor } = /** @type {any} */ (globalThis);

class Capture extends AudioWorkletProcessor {
  /** @param {Float32Array[][]} inputs */
  process([[samples]]) {
    if (samples) this.port.postMessage(samples);
    return true;
  }
}

registerProcessor("capture", Capture);
