// The address holds all that is on show, as #/VIEW?PARAMETERS, so every state is a link.

export function route() {
  const [, view, query] = /^(?:#\/([a-z]*))?[^?]*\??(.*)$/s.exec(location.hash);
  return { view: view || "entities", params: new URLSearchParams(query) };
}

// Returns the address of the present view with some parameters changed. A list
// repeats its parameter and null removes it.
export function hrefWith(changes, { view, params } = route()) {
  for (const [name, values] of Object.entries(changes)) {
    params.delete(name);
    for (const value of [values ?? []].flat()) params.append(name, value);
  }
  return params.size ? `#/${view}?${params}` : `#/${view}`;
}

// On a phone the entity's panel covers the view, so it closes on the way to another.
export const panelCovers = () => matchMedia("(max-width: 700px)").matches;

// Returns the address of another view, which keeps the selected entity and the places on a timeline.
export function hrefTo(view, changes = {}) {
  const kept = Object.fromEntries(["id", "at", "from"].map((name) => [name, route().params.get(name)]));
  return hrefWith({ ...changes, ...kept, ...(panelCovers() && { id: null }) }, { view, params: new URLSearchParams() });
}

export function go(href) {
  location.hash = href;
}
