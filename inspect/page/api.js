// Calls the JSON API, which lies beside the page under whatever prefix it is mounted.

import { route } from "./route.js";

const tokenKey = `orrery token ${location.pathname}`;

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

async function send(method, name, query, body) {
  const token = sessionStorage.getItem(tokenKey);
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const params = new URLSearchParams(query);
  const at = route().params.get("at"); // the place on a file's timeline
  if (at && !params.has("at")) params.set("at", at);
  const response = await fetch(`api/${name}?${params}`, { method, headers, body })
    .catch(() => Promise.reject(new Error("the game cannot be reached")));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw Object.assign(new Error(error), { status: response.status });
}

export async function call(method, name, query, body) {
  return (await send(method, name, query, body)).json();
}

export const get = (name, query) => call("GET", name, query);

export async function downloadSnapshot() {
  const response = await send("GET", "snapshot");
  const link = document.createElement("a");
  link.download = /filename="(.*)"/.exec(response.headers.get("Content-Disposition"))[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
