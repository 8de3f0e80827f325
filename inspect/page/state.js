// What the page knows, and the two ways to act on a change of it.

export const state = {
  overview: null,
  view: null, // {name, address, data, held} or {name, address, error}
  entity: null, // {id, data, error, latest}, with data and error if it has died
  failure: null, // why the last refresh failed
  notice: null, // {text, bad, undo}: what became of the last action
  editing: null, // {key, error} of the value being edited
  helping: false,
  wantsPanel: false, // the keyboard is to go to the entity's panel once that is drawn
};

const signals = new EventTarget();

export const on = (signal, listener) => signals.addEventListener(signal, listener);
export const redraw = () => signals.dispatchEvent(new Event("redraw"));
export const refresh = () => signals.dispatchEvent(new Event("refresh"));
export const announceNewRun = () => signals.dispatchEvent(new Event("new run"));

export function update(changes) {
  Object.assign(state, changes);
  redraw();
}

// Waits for a request that changes something, shows the result or the refusal, and returns whether it
// was done. The undo of a notice for that case is given the reply, and returns another such request.
export async function act(request, done) {
  const notice = await request.then(
    (reply) => done && { text: done.text, undo: done.undo && (() => act(done.undo(reply))) },
    (error) => ({ text: error.message, bad: true }));
  update({ notice });
  refresh();
  return !notice?.bad;
}
