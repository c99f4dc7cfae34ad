// Search as you type: the query bar and the list of hits, beside the file viewer.

import { get, latestOnly } from "../lib/api.js";
import { badge, button, el, empty, failure, fill } from "../lib/dom.js";
import { picker } from "../lib/picker.js";
import { counted, duration, marked, number, pathLabel } from "../lib/text.js";
import { viewer } from "./viewer.js";

const TYPING_PAUSE_MS = 60;

const key = (name) => el("kbd", {}, name);

export function searchPage() {
  const send = latestOnly();
  const file = viewer();
  const hits = picker("Hits", ({ path, line }) => file.open(path, line, shownQuery));
  const summary = el("div", { class: "strip row", role: "status" });
  let shownQuery, timer;

  const input = (label, placeholder, kind) =>
    el("input", { class: `${kind} mono`, "aria-label": label, placeholder, spellcheck: "false", oninput: schedule });
  const pattern = input("Search text", "Search file contents", "pattern");
  const path = input("In folder", "In folder", "filter");
  const roots = el("datalist", { id: "root-paths" });
  path.setAttribute("list", roots.id);
  const glob = input("File globs", "Globs: *.py !test_*", "filter");
  const toggles = {
    case: toggle("Aa", "Match case"),
    word: toggle("Word", "Whole word"),
    regex: toggle(".*", "Regular expression"),
  };
  const welcome = empty("Search what the agent can see", "Hits appear as you type, under the same roots and rules.", [
    key("↑"),
    " ",
    key("↓"),
    " choose a hit · ",
    key("Enter"),
    " go to its file · ",
    key("/"),
    " back to the search box",
  ]);
  const results = el(
    "div",
    { class: "split results", hidden: true },
    el("div", { class: "column" }, summary, hits.node),
    file.node,
  );

  function toggle(label, name) {
    const flip = () => {
      control.ariaPressed = control.ariaPressed !== "true";
      run();
    };
    const control = button(label, flip, { "aria-pressed": "false", "aria-label": name, title: name });
    return control;
  }

  function schedule() {
    clearTimeout(timer);
    timer = setTimeout(run, TYPING_PAUSE_MS);
  }

  async function run() {
    const query = { pattern: pattern.value };
    for (const [name, control] of Object.entries(toggles)) query[name] = control.ariaPressed === "true";
    welcome.hidden = Boolean(query.pattern);
    results.hidden = !query.pattern;
    if (!query.pattern) {
      send.cancel();
      hits.show();
      return file.clear();
    }
    fill(summary, el("span", { class: "muted" }, "Searching…"));
    try {
      const answer = await send("search", {
        ...query,
        path: path.value,
        glob: glob.value.split(/\s+/).filter(Boolean),
      });
      if (!answer) return;
      shownQuery = query;
      show(answer);
    } catch (error) {
      fill(summary, el("span", { class: "muted" }, "Nothing was searched"));
      hits.show(failure(error));
      file.clear();
    }
  }

  function show({ files, more, milliseconds, remarks }) {
    const count = files.reduce((sum, found) => sum + found.hits.length, 0);
    const total = `${more ? "First " : ""}${counted(count, "line")} in ${counted(files.length, "file")}`;
    fill(summary, el("span", { class: "grow" }, count ? total : "No matches"), badge(duration(milliseconds), "good"));
    hits.show(
      remarks.map((remark) => el("p", { class: "notice warn" }, remark)),
      files.map(group),
    );
    hits.node.scrollTop = 0;
    if (count) hits.pickFirst();
    else file.clear();
  }

  function group({ path, hits: lines }) {
    const title = el(
      "div",
      { class: "row" },
      pathLabel(path),
      el("span", { class: "muted push" }, number(lines.length)),
    );
    const rows = lines.map(({ line, pieces }) =>
      hits.option(
        { path, line },
        "line mono",
        el("span", { class: "number" }, line),
        el("span", { class: "text" }, marked(nearMatch(pieces))),
      ),
    );
    return el("div", { class: "hits", role: "group", "aria-label": path }, title, rows);
  }

  function offerRoots(served) {
    fill(
      roots,
      served.roots.map((root) => el("option", { value: root.path })),
    );
    path.placeholder = served.roots.length > 1 ? "In the first root" : "In folder";
  }

  function onKey(event) {
    if (event.key !== "Enter") return;
    if (hits.node.querySelector("[role=option]")) file.focus();
    else run();
  }

  pattern.addEventListener("keydown", hits.onKey);
  pattern.addEventListener("keydown", onKey);
  hits.node.addEventListener("keydown", onKey);
  const bar = el(
    "div",
    { class: "query row wrap", role: "search" },
    pattern,
    Object.values(toggles),
    path,
    roots,
    glob,
  );
  return {
    node: el("section", { class: "column" }, bar, welcome, results),
    enter() {
      pattern.focus();
      pattern.select();
      get("roots").then(offerRoots, () => {});
    },
  };
}

/** Drops indentation, and a long lead-in that would push the match out of a narrow list. */
function nearMatch([lead, ...rest]) {
  const characters = [...lead.trimStart()];
  return [characters.length > 44 && rest.length ? `…${characters.slice(-32).join("")}` : characters.join(""), ...rest];
}
