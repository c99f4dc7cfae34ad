// Every tool that this server offers, with a form to call it and the reply as an agent gets it.

import { get, post } from "../lib/api.js";
import { badge, button, copyButton, el, empty, failure, fill, heading } from "../lib/dom.js";
import { schemaForm } from "../lib/form.js";
import { picker } from "../lib/picker.js";
import { counted, duration } from "../lib/text.js";

const CURSOR = /cursor=([\w-]+)[^\n]*\]$/;

export function toolsPage() {
  const stage = el("div", { class: "scroll padded" });
  const benches = new Map();
  const list = picker("Tools", (tool) => {
    if (!benches.has(tool)) benches.set(tool, workbench(tool));
    fill(stage, benches.get(tool));
  });

  async function enter() {
    if (benches.size) return;
    try {
      const groups = Map.groupBy((await get("tools")).tools, (tool) => tool.group);
      const option = (tool) => list.option(tool, "item mono", tool.name);
      list.show(
        [...groups].map(([group, tools]) =>
          el("div", { role: "group", "aria-label": group }, el("h2", {}, group), tools.map(option)),
        ),
      );
      list.pickFirst();
    } catch (error) {
      fill(stage, failure(error));
    }
  }

  return { node: el("section", { class: "split" }, list.node, stage), enter };
}

function workbench({ name, description, inputSchema, annotations }) {
  const fields = schemaForm(inputSchema);
  const reply = el("section", { class: "card", "aria-label": "Reply", "aria-live": "polite" });
  const showReply = (details, ...body) =>
    fill(reply, el("header", { class: "row" }, el("h2", { class: "grow" }, "Reply"), details), body);
  let running = false;

  async function run(readArguments) {
    if (running) return;
    running = true;
    try {
      const sent = readArguments();
      showReply(null, empty("Running…"));
      show(await post(`call/${name}`, sent), sent);
    } catch (error) {
      showReply(null, el("div", { class: "body" }, failure(error)));
    } finally {
      running = false;
    }
  }

  function show({ text, media, is_error: failed, milliseconds }, sent) {
    const output = el("pre", { class: failed ? "output wrapped bad" : "output wrapped", tabindex: 0 }, text);
    const cursor = !failed && "cursor" in inputSchema.properties && CURSOR.exec(text)?.[1];
    showReply(
      [
        failed && badge("isError", "bad"),
        badge(counted(text.length, "character")),
        badge(duration(milliseconds), "good"),
        copyButton(output),
      ],
      text && output,
      media.map(mediaBlock),
      cursor && button("Next page", () => run(() => ({ ...sent, cursor })), { class: "more" }),
    );
  }

  function submit(event) {
    event.preventDefault();
    run(fields.values);
  }

  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event);
  const header = el(
    "header",
    { class: "row" },
    el("h2", { class: "grow" }, "Arguments"),
    annotations.readOnlyHint ? badge("read-only") : badge("changes files", "warn"),
    el("button", { class: "primary", title: "Ctrl+Enter" }, "Run"),
  );
  showReply(null, empty("No call yet", "Run the tool to see exactly what an agent receives."));
  const form = el("form", { class: "card", onsubmit: submit, onkeydown }, header, fields.node);
  return el("div", { class: "stack" }, heading(name, description), el("div", { class: "workbench" }, form, reply));
}

function mediaBlock({ mime_type: type, size, image }) {
  const label = `${type}, ${counted(size, "byte")}`;
  if (!image) return el("p", { class: "body muted" }, label);
  return el("div", {}, el("img", { class: "picture", src: `data:${type};base64,${image}`, alt: label }));
}
