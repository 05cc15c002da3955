export const byId = (id) => document.getElementById(id);

// Text only ever becomes a text node, so nothing in a capture can be markup.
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

// Leaves out what is false, null or empty, so that a child can be written `condition && child`.
export function fill(node, children) {
  node.replaceChildren();
  for (const child of children.flat(Number.POSITIVE_INFINITY)) {
    if (child) node.append(child);
  }
  return node;
}

// Likewise, and keeps the keyboard's place.
export function refill(node, children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(node, children);
  const buttons = key ? [...node.querySelectorAll("button")] : [];
  buttons.find((button) => button.dataset.key === key)?.focus({ preventScroll: true });
}

export const link = (text, onclick, key = text) =>
  element("button", { type: "button", class: "link", "data-key": key, onclick }, text);

export const faint = (...children) => element("span", { class: "faint" }, children);

export const message = (text) => text && element("p", { class: "message" }, text);

// From pairs of a label and its content. Those with none are left out.
export const facts = (pairs) =>
  element(
    "dl",
    {},
    pairs.map(
      ([label, content]) =>
        [content].flat().some(Boolean) && [element("dt", {}, label), element("dd", {}, content)],
    ),
  );
