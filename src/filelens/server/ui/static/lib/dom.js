// Building elements. Strings only ever become text nodes, so nothing from a file can turn into markup.

const TOAST_MS = 4000;
let toastTimer;

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `on…` attributes are listeners; false and missing attributes and children are left out. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of present(children)) node.append(child);
  return node;
}

export const button = (label, onclick, attributes = {}) =>
  el("button", { type: "button", onclick, ...attributes }, label);

export const badge = (label, tone = "") => el("span", { class: `badge ${tone}` }, label);

export const empty = (title, ...details) =>
  el(
    "div",
    { class: "empty" },
    el("h2", {}, title),
    details.map((detail) => el("p", {}, detail)),
  );

export const failure = (error) => el("p", { class: "notice bad", role: "alert" }, error.message);

export const heading = (title, detail) =>
  el("header", { class: "heading" }, el("h1", {}, title), el("p", { class: "muted" }, detail));

export function toast(message) {
  const node = document.querySelector("#toast");
  node.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.replaceChildren(), TOAST_MS);
}

/** Copies the text of `source`. Plain HTTP on another host has no clipboard API, so there it selects instead. */
export function copyButton(source) {
  return button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      toast("Copied");
    } catch {
      getSelection().selectAllChildren(source);
      toast("Selected: press Ctrl+C to copy");
    }
  });
}

/** Calls `draw` only when the data differs from last time, so that polling never disturbs focus or a selection. */
export function whenChanged(draw) {
  let last;
  return (data) => {
    const key = JSON.stringify(data);
    if (key === last) return;
    last = key;
    draw(data);
  };
}
