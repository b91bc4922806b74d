// Talking to the server. Addresses are relative to this file, so the room works under any path prefix.

import { el } from "./dom.js";
import { quotaHeaders } from "./quota.js";
import { state, update } from "./state.js";

const ROOT = new URL("../../", import.meta.url);
const NO_ANSWER = "The server does not answer. Check that MedAssist is still running.";
const EXPLANATIONS = {
  401: "Your login has ended. Log in again in another tab, then try again here.",
  413: "This is more than the server takes at once.",
};

/** An error whose message is meant for the user. */
export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

export const address = (path) => new URL(path, ROOT).href;

/** All tabs share one cookie, so each says whose it is. The first request does not wait for the model. */
async function ownHeaders() {
  const user = state.session?.user;
  return {
    ...(await quotaHeaders()),
    "X-MedAssist": "1",
    ...(user && { "X-MedAssist-User": encodeURIComponent(user) }),
    ...(!state.session && { Prefer: "wait=0" }),
  };
}

function refusal(status, body) {
  if (status === 401 && state.session && !state.session.demo) update({ locked: true });
  const detail = status !== 401 && body?.error;
  return new Problem(detail || EXPLANATIONS[status] || `The server failed (HTTP ${status}).`, status);
}

export async function request(path, options) {
  const response = await fetch(address(path), { ...options, headers: { ...(await ownHeaders()), ...options?.headers } }).catch(() => {
    throw new Problem(NO_ANSWER);
  });
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

const send = (path, body) =>
  request(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export const get = async (path) => (await request(path)).json();

export const post = async (path, body = {}) => (await send(path, body)).json();

/** Saves the server's answer as a file, and gives its name. */
export async function download(path, body) {
  const response = await send(path, body);
  const name = /filename="(.+)"/.exec(response.headers.get("Content-Disposition"))[1];
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return name;
}

/** Not `fetch`, which cannot tell how much has been sent. */
export async function upload(path, form, onProgress) {
  const headers = await ownHeaders();
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", address(path));
    for (const header of Object.entries(headers)) call.setRequestHeader(...header);
    call.responseType = "json";
    call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    call.onload = () => (call.status === 200 ? resolve(call.response) : reject(refusal(call.status, call.response)));
    call.onerror = () => reject(new Problem("The upload broke off: a file cannot be read, or the server does not answer."));
    call.send(form);
  });
}

/** Makes a function that posts, and gives null for an answer that a later call has overtaken. */
export function latestOnly() {
  let calls = 0;
  return async (path, body) => {
    const call = ++calls;
    const answer = await post(path, body);
    return call === calls ? answer : null;
  };
}
