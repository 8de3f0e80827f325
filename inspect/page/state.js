// What the page knows, and the two ways to act on a change of it.

export const state = {
  overview: null,
  view: null, // {name, data} or {name, error}
  entity: null, // {id, data, error}, with both if it has died
  failure: null, // why the last refresh failed
  notice: null, // why the last action failed
  editing: null, // {key, error} of the value being edited
  helping: false,
};

const signals = new EventTarget();

export const on = (signal, listener) => signals.addEventListener(signal, listener);
export const redraw = () => signals.dispatchEvent(new Event("redraw"));
export const refresh = () => signals.dispatchEvent(new Event("refresh"));

export function update(changes) {
  Object.assign(state, changes);
  redraw();
}

// Waits for a request that changes something, and shows the result or the refusal.
export async function act(request) {
  update({ notice: await request.then(() => null, (error) => error.message) });
  refresh();
}
