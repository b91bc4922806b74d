// @ts-check
// On ZeroGPU, the hub's page around ours holds the headers by which GPU time is charged to the visitor.

const HUB = "https://huggingface.co";
const FRESH_MS = 20_000;
const PATIENCE_MS = 2000;

/** @type {Promise<Record<string, string>> | undefined} */
let latest;

/** @returns {Promise<Record<string, string>>} */
function askHub() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = (event) => resolve(event.data ?? {});
    setTimeout(() => resolve({}), PATIENCE_MS);
    window.parent.postMessage("zerogpu-headers", HUB, [port2]);
  });
}

/** Empty unless Gradio's script has heard from the hub that it has such headers. */
export async function quotaHeaders() {
  if (!Reflect.get(window, "supports_zerogpu_headers")) return {};
  if (!latest) {
    latest = askHub();
    setTimeout(() => {
      latest = undefined;
    }, FRESH_MS);
  }
  return latest;
}
