// The file viewer: a window of lines round a hit, which grows in either direction.

import { latestOnly } from "../lib/api.js";
import { button, el, failure, fill, toast } from "../lib/dom.js";
import { marked, number, pathLabel } from "../lib/text.js";

const LINES_AT_ONCE = 300;

export function viewer() {
  const send = latestOnly();
  const title = el("div", { class: "strip row" });
  const source = el("div", { class: "source scroll mono", tabindex: 0, role: "region", "aria-label": "File" });
  let shown;

  const read = (first, last) => send("file", { ...shown.query, path: shown.path, first, last });

  const rows = ({ first, lines }) =>
    lines.map((pieces, index) =>
      el(
        "div",
        { class: first + index === shown.line ? "line current" : "line" },
        el("span", { class: "number" }, first + index),
        el("span", { class: "text" }, marked(pieces)),
      ),
    );

  const earlier = ({ first }) =>
    first > 1 &&
    extender("Show earlier lines", Math.max(1, first - LINES_AT_ONCE), first - 1, (part) => [
      earlier(part),
      rows(part),
    ]);

  const later = ({ first, lines, more }) =>
    more &&
    extender("Show later lines", first + lines.length, first + lines.length + LINES_AT_ONCE - 1, (part) => [
      rows(part),
      later(part),
    ]);

  function extender(label, first, last, draw) {
    const extend = async () => {
      const part = await read(first, last).catch((error) => toast(error.message));
      if (!part) return;
      control.replaceWith(fill(document.createDocumentFragment(), draw(part)));
      source.focus();
    };
    const control = button(label, extend, { class: "more" });
    return control;
  }

  async function open(path, line, query) {
    shown = { path, line, query };
    const first = Math.max(1, line - LINES_AT_ONCE / 3);
    try {
      const part = await read(first, first + LINES_AT_ONCE - 1);
      if (!part) return;
      fill(source, earlier(part), rows(part), later(part));
      source.querySelector(".current")?.scrollIntoView({ block: "center" });
    } catch (error) {
      fill(source, failure(error));
    }
    fill(title, pathLabel(path), el("span", { class: "muted push" }, `line\u00a0${number(line)}`));
  }

  return {
    node: el("div", { class: "column" }, title, source),
    open,
    focus: () => source.focus(),
    clear() {
      send.cancel();
      fill(title);
      fill(source);
    },
  };
}
