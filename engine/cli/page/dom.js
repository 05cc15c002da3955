// Small helpers that build DOM nodes. They know nothing about the report.
export const byId = (id) => document.getElementById(id);

// A string child always becomes a text node, so text from a capture is never parsed as HTML.
export function element(tag, attributes = {}, ...children) {
  const node = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.addEventListener("click", value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  return fill(node, children);
}

// Replaces the node's children. A child that is false, null or empty is skipped, so callers can
// write `condition && child`.
export function fill(node, children) {
  node.replaceChildren();
  for (const child of children.flat(Number.POSITIVE_INFINITY)) {
    if (child) node.append(child);
  }
  return node;
}

// Replaces the node's children. If a button among them had the keyboard focus, the focus moves to
// the new button that has the same `data-key`.
export function fillKeepingFocus(node, children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(node, children);
  const buttons = key ? [...node.querySelectorAll("button")] : [];
  buttons.find((button) => button.dataset.key === key)?.focus({ preventScroll: true });
}

export const link = (text, onclick, key = text) =>
  element("button", { type: "button", class: "link", "data-key": key, onclick }, text);

export const muted = (...children) => element("span", { class: "muted" }, children);

export const message = (text) => text && element("p", { class: "message" }, text);

// Builds a definition list from [label, content] pairs. A pair with no content is skipped.
export const definitionList = (pairs) =>
  element(
    "dl",
    {},
    pairs.map(
      ([label, content]) =>
        [content].flat().some(Boolean) && [element("dt", {}, label), element("dd", {}, content)],
    ),
  );
