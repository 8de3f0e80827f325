// Calls the JSON API, which lies beside the page under whatever prefix it is mounted.

import { route } from "./route.js";
import { state } from "./state.js";

const tokenKey = `orrery token ${location.pathname}`;

export const givenToken = () => sessionStorage.getItem(tokenKey);

export function setToken(token) {
  sessionStorage.setItem(tokenKey, token);
}

// Takes #token=... out of the address, so that it is not copied along with links.
export function adoptToken() {
  const given = /^#token=(.*)/.exec(location.hash);
  if (!given) return;
  try {
    setToken(decodeURIComponent(given[1]));
  } catch {
    setToken(given[1]);
  }
  history.replaceState(null, "", "#");
}

let reads = new AbortController();

// Gives up the reads that are on their way. A browser has few connections for a game that does not answer.
export function abandonReads() {
  reads.abort();
  reads = new AbortController();
}

function headersOf(method) {
  const token = givenToken();
  const run = state.overview?.run;
  if (/\p{Cc}/u.test(token ?? "")) throw Object.assign(new Error("the token has a control character"), { status: 401 });
  const bytes = String.fromCharCode(...new TextEncoder().encode(token)); // a header is bytes, and the game compares UTF-8
  return { ...(token && { Authorization: `Bearer ${bytes}` }), ...(run && method !== "GET" && { "Orrery-Run": run }) };
}

async function send(method, name, query, body, signal) {
  const headers = headersOf(method);
  const params = new URLSearchParams(query);
  const at = route().params.get("at"); // the place on a file's timeline
  if (at && !params.has("at")) params.set("at", at);
  const response = await fetch(`api/${name}?${params}`, { method, headers, body, signal })
    .catch(() => Promise.reject(new Error("the game cannot be reached")));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw Object.assign(new Error(error), { status: response.status });
}

export async function call(method, name, query, body) {
  return (await send(method, name, query, body)).json();
}

export async function get(name, query) {
  const { signal } = reads;
  try {
    return await (await send("GET", name, query, undefined, signal)).json();
  } catch (error) {
    throw Object.assign(error, { abandoned: signal.aborted });
  }
}

export async function downloadSnapshot() {
  const response = await send("GET", "snapshot");
  const link = document.createElement("a");
  link.download = /filename="(.*)"/.exec(response.headers.get("Content-Disposition"))[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
