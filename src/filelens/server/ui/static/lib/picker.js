// A list with one chosen item, driven by the mouse or the arrow keys.

import { el, fill } from "./dom.js";

let serial = 0;

/** `onPick` gets the value of the option that was chosen. */
export function picker(label, onPick) {
  const node = el("div", { class: "picker", role: "listbox", tabindex: 0, "aria-label": label });
  const values = new WeakMap();
  const options = () => [...node.querySelectorAll("[role=option]")];
  const chosen = () => node.querySelector("[aria-selected=true]");

  function mark(option) {
    chosen()?.setAttribute("aria-selected", "false");
    option.setAttribute("aria-selected", "true");
    node.setAttribute("aria-activedescendant", option.id);
  }

  function pick(option) {
    if (!option) return;
    mark(option);
    option.scrollIntoView({ block: "nearest" });
    onPick(values.get(option));
  }

  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
    if (!step) return;
    event.preventDefault();
    const all = options();
    const next = all[Math.max(0, Math.min(all.length - 1, all.indexOf(chosen()) + step))];
    if (next !== chosen()) pick(next);
  }

  node.addEventListener("keydown", onKey);
  return {
    node,
    onKey,
    pickFirst: () => pick(options()[0]),
    show(...children) {
      node.removeAttribute("aria-activedescendant");
      fill(node, children);
    },
    /** Marks the option with this value as chosen, without calling `onPick`. */
    markValue(value) {
      const option = options().find((each) => values.get(each) === value);
      if (option) mark(option);
    },
    option(value, className, ...children) {
      const attributes = { id: `option-${serial++}`, class: className, role: "option", "aria-selected": "false" };
      const option = el("div", { ...attributes, onclick: () => pick(option) }, children);
      values.set(option, value);
      return option;
    },
  };
}
