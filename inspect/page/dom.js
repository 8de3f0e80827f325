// Describes elements as data and patches the document to match, so that focus,
// scrolling and selection survive each refresh. Strings only ever become text.

const svgTags = new Set(["svg", "path", "polyline", "polygon"]);
const drawn = new WeakMap(); // the description that each node was last patched to

// h("td.number", {title}, child, ...) describes an element. Children that are
// false or null keep their place, so that their siblings are not rebuilt.
// Props: on<event> listens, "--name" sets a CSS variable, key forces a rebuild
// when it changes, mounted is called with the new element; the rest are attributes.
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const className = [...classes, props?.class].filter(Boolean).join(" ") || null;
  return { tag, props: { ...props, class: className }, children: children.flat(Infinity).map(asChild) };
}

function asChild(child) {
  if (child === false || child == null) return "";
  return typeof child === "object" ? child : String(child);
}

export function render(parent, ...children) {
  const afterwards = [];
  patchChildren(parent, children.flat(Infinity).map(asChild), afterwards);
  for (const call of afterwards) call();
}

function patchChildren(parent, children, afterwards) {
  children.forEach((child, i) => {
    let node = parent.childNodes[i];
    if (!node || !sameKind(drawn.get(node), child)) {
      const fresh = create(child, afterwards);
      node ? node.replaceWith(fresh) : parent.append(fresh);
      node = fresh;
    }
    patch(node, child, afterwards);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function sameKind(old, next) {
  return old !== undefined && old.tag === next.tag && old.props?.key === next.props?.key;
}

function create(child, afterwards) {
  if (typeof child === "string") return document.createTextNode("");
  const element = svgTags.has(child.tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", child.tag)
    : document.createElement(child.tag);
  if (child.props.mounted) afterwards.push(() => child.props.mounted(element));
  return element;
}

function patch(node, next, afterwards) {
  const old = drawn.get(node);
  drawn.set(node, next);
  if (typeof next === "string") {
    if (old !== next) node.data = next;
    return;
  }
  for (const name of Object.keys({ ...old?.props, ...next.props })) {
    if (old?.props[name] !== next.props[name]) setProp(node, name, next.props[name]);
  }
  patchChildren(node, next.children, afterwards);
}

function setProp(element, name, value) {
  if (name === "key" || name === "mounted") return;
  if (name.startsWith("on")) element[name] = value || null;
  else if (name === "value") element.value = value ?? "";
  else if (name.startsWith("--")) element.style.setProperty(name, value);
  else if (value === false || value == null) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}
