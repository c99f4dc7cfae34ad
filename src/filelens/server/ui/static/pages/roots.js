// What is served: each root with its index, and the server's settings.

import { get } from "../lib/api.js";
import { badge, el, empty, failure, fill, heading, whenChanged } from "../lib/dom.js";
import { number, pathLabel } from "../lib/text.js";

const fact = ([name, value]) =>
  el("div", {}, el("dt", {}, name), el("dd", {}, typeof value === "number" ? number(value) : value));

const facts = (values) => el("dl", { class: "facts" }, Object.entries(values).map(fact));

function rootCard({ path, writable, progress, index }) {
  const access = writable ? badge("read-write", "good") : badge("read-only");
  const bar = progress !== null && el("progress", { value: progress, "aria-label": "Index progress" });
  return el(
    "section",
    { class: "card" },
    el("header", { class: "row" }, el("span", { class: "mono grow" }, pathLabel(path)), access),
    el("div", { class: "body stack" }, facts(index), bar),
  );
}

export function rootsPage() {
  const cards = el("div", { class: "stack" });
  const draw = whenChanged(({ roots, missing, server, error }) => {
    if (error) return fill(cards, failure({ message: error }));
    fill(
      cards,
      roots.length
        ? roots.map(rootCard)
        : empty("No roots yet", "Start filelens with a directory, or open a folder in a client that sends its Roots."),
      missing.map((path) => el("p", { class: "notice warn" }, `Not served, because it is missing: ${path}`)),
      el(
        "section",
        { class: "card" },
        el("header", { class: "row" }, el("h2", {}, "Server")),
        el("div", { class: "body" }, facts(server)),
      ),
    );
  });
  const refresh = () => get("roots").then(draw, (error) => draw({ error: error.message }));
  const title = heading(
    "Roots",
    "Tools reach these directories and nothing else. Search works while an index is still being built.",
  );
  return {
    node: el("section", { class: "scroll" }, el("div", { class: "sheet stack" }, title, cards)),
    enter: refresh,
    tick: refresh,
  };
}
