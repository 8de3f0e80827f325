import { h } from "./dom.js";
import { editWholeButton, wholeEditor } from "./editor.js";
import { shortName } from "./format.js";
import { state } from "./state.js";
import { tree } from "./tree.js";
import { readable } from "./value.js";
import { card, tint } from "./widgets.js";

// Draws a component or a resource, with editing if the game and the value allow it.
export function valueCard(named, target, { labels, buttons, footer }) {
  const editable = state.overview.editable && !named.gone && (named.exact || named.large);
  const wholly = editable && named.exact;
  return card({ key: `${named.world}/${named.name}`, class: `${tint(named.world)}${named.gone ? " vacant" : ""}`, "data-name": named.name },
    [
      h("h3", { title: named.name }, shortName(named.name)),
      labels,
      !named.exact && !named.large && h("span.badge", { title: "Parts are left out or have no exact form" }, "preview"),
      h("span.actions", {}, wholly && editWholeButton(target), buttons),
    ],
    (wholly && wholeEditor(target, readable(named))) || tree(named, target.query, editable && target),
    footer);
}
