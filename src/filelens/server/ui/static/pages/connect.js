// Client configurations and tool schemas, ready to copy.

import { get } from "../lib/api.js";
import { copyButton, el, failure, fill, heading } from "../lib/dom.js";
import { picker } from "../lib/picker.js";

function block({ label, text }) {
  const output = el("pre", { class: "output", tabindex: 0 }, text);
  const header = el("header", { class: "row" }, el("h2", { class: "grow" }, label), copyButton(output));
  return el("section", { class: "card" }, header, output);
}

export function connectPage() {
  const stage = el("div", { class: "scroll padded" });
  const list = picker("Configurations and schemas", ({ title, detail, blocks }) => {
    fill(stage, el("div", { class: "stack" }, heading(title, detail), blocks.map(block)));
  });

  const group = (name, items) =>
    el(
      "div",
      { role: "group", "aria-label": name },
      el("h2", {}, name),
      items.map((item) => list.option(item, "item", item.title)),
    );

  async function enter() {
    if (list.node.childElementCount) return;
    try {
      const { clients, schemas } = await get("connect");
      list.show(group("Client configurations", clients), group("Tool schemas", schemas));
      list.pickFirst();
    } catch (error) {
      fill(stage, failure(error));
    }
  }

  return { node: el("section", { class: "split" }, list.node, stage), enter };
}
