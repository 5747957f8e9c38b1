// Builds elements. Text only ever becomes text nodes, so no label can turn into markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** For example h("p.soft", { id: "note" }, "Some text"). The attributes may be left out. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  return build(element, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces the children. Nested lists are flattened, and what is false or null is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((c) => c != null && c !== false));
  return element;
}

export const byId = (id) => document.getElementById(id);

export const button = (kind, text, key, onclick, attributes) =>
  h(`button.${kind}`, { type: "button", onclick, "aria-keyshortcuts": key, ...attributes },
    text, key && h("kbd", { "aria-hidden": "true" }, key));

export function select(label, options, value, onchange) {
  const element = h("select", { "aria-label": label, onchange: () => onchange?.(element.value) },
    options.map(([key, text]) => h("option", { value: key }, text)));
  element.value = value;
  return element;
}

/** Shows a dialog, and takes it away when it is closed. */
export function modal(title, ...children) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("div.stack", h("h2", title), children));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const number = (value) => value.toLocaleString("en");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const date = (iso) =>
  Number.isNaN(Date.parse(iso))
    ? iso
    : new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
