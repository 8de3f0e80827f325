// Edits one field or a whole value in place. A target is {name, query}: the PUT that sets the value.

import { call } from "./api.js";
import { h } from "./dom.js";
import { refresh, state, update } from "./state.js";
import { iconButton } from "./widgets.js";

const keyOf = (target, path) => JSON.stringify([target, path]);
const isEditing = (key) => state.editing?.key === key;
const begin = (key) => update({ editing: { key } });
const problem = () => state.editing.error &&
  h("p.problem", { role: "alert", mounted: (note) => note.scrollIntoView({ block: "nearest" }) }, state.editing.error);

// Gives the keyboard back to the button that began the edit.
function end() {
  const { key } = state.editing ?? {};
  update({ editing: null });
  [...document.querySelectorAll("[data-edits]")].find((button) => button.dataset.edits === key)?.focus();
}

async function save(target, path, json) {
  const key = keyOf(target, path);
  try {
    await call("PUT", target.name, [...Object.entries(target.query), ["plain", true], ...(path ?? []).map((step) => ["field", step])], json);
    if (isEditing(key)) end();
    refresh();
  } catch (error) {
    const anotherRun = error.status === 412; // which the refresh announces
    if (!anotherRun) update(isEditing(key) ? { editing: { key, error: error.message } } : { notice: { text: error.message, bad: true } });
    refresh();
  }
}

// A text box would drop or change such characters, so the string is edited as JSON writes it.
const needsEscapes = (text) => /[^\P{Cc}\n\t]/u.test(text);

// Sends what is not JSON as a string: the server then reads NaN, or says what is wrong.
function asJSON(text, old) {
  try {
    if (typeof old === "string" && !needsEscapes(old)) return JSON.stringify(text);
    JSON.parse(text);
    return text;
  } catch {
    return JSON.stringify(text);
  }
}

// The box is filled once, so that refreshes do not overwrite what is typed.
function box(selector, label, text, submits, submit) {
  const mounted = (input) => {
    input.value = text;
    input.focus();
    if (!text.includes("\n")) input.select();
  };
  const onkeydown = (event) => {
    if (event.key === "Escape") end();
    if (event.key === "Enter" && !event.isComposing && submits(event)) {
      event.preventDefault();
      submit(event.target.value);
    }
  };
  return h(selector, { mounted, onkeydown, spellcheck: "false", "aria-label": label, "aria-invalid": !!state.editing.error && "true" });
}

export function editableScalar(target, path, value, shown) {
  const key = keyOf(target, path);
  const label = `Edit ${path.join(".") || "the value"}`;
  if (isEditing(key)) {
    const isText = typeof value === "string";
    const before = isText && needsEscapes(value) ? JSON.stringify(value) : Object.is(value, -0) ? "-0.0" : String(value);
    const submit = (text) => save(target, path, asJSON(text, value));
    return [box("textarea.editor.line", label, before, (event) => !(isText && event.shiftKey), submit), problem()];
  }
  const props = { "data-edits": key, "data-field": path.join("."), title: label };
  if (shown.tag === "a") return [shown, iconButton("edit", label, () => begin(key), props)];
  const onclick = typeof value === "boolean" ? () => save(target, path, String(!value)) : () => begin(key);
  return h("button.editable", { ...props, onclick, "data-once": true }, shown);
}

export function editWholeButton(target) {
  const key = keyOf(target, null);
  return iconButton("edit", "Edit as JSON", () => begin(key), { "data-edits": key });
}

// Returns false unless the whole value is being edited.
export function wholeEditor(target, value) {
  if (!isEditing(keyOf(target, null))) return false;
  const text = JSON.stringify(value, (_, part) => (Object.is(part, -0) ? "-0.0" : part), 2);
  const submit = (json) => save(target, null, json);
  return h("div.whole", {},
    box("textarea.editor", "The value as JSON", text, (event) => event.ctrlKey || event.metaKey, submit),
    problem(),
    h("div.buttons", {},
      h("button.primary", { title: "Ctrl+Enter", onclick: (event) => submit(event.target.closest(".whole").firstChild.value) }, "Apply"),
      h("button", { title: "Esc", onclick: end }, "Cancel")));
}
