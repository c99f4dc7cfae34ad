// The change journal, with undo.

import { get, post } from "../lib/api.js";
import { badge, button, el, empty, failure, fill, heading, toast, whenChanged } from "../lib/dom.js";
import { moment, revealed } from "../lib/text.js";

export function historyPage() {
  const list = el("div", { class: "card", tabindex: -1 });
  const nothing = empty("No changes yet", "Each change that a tool makes is listed here, and can be undone.");
  const draw = whenChanged(({ changes, error }) => {
    if (error) fill(list, el("div", { class: "body" }, failure({ message: error })));
    else fill(list, changes.length ? changes.map(row) : nothing);
  });
  const refresh = () => get("history").then(draw, (error) => draw({ error: error.message }));

  function row({ id, time, tool, summary, undone }) {
    async function undo() {
      node.querySelector(".notice")?.remove();
      try {
        await post("undo", { id });
        toast("Undone");
        await refresh();
        list.focus();
      } catch (error) {
        node.append(failure(error));
      }
    }

    const node = el(
      "div",
      { class: "change" },
      el("div", {}, el("span", { class: "mono" }, tool), moment(time)),
      el("div", {}, el("span", { class: "path" }, revealed(summary)), el("span", { class: "muted mono" }, id)),
      undone ? badge("Undone") : button("Undo", undo, { "aria-label": `Undo ${summary}` }),
    );
    return node;
  }

  const title = heading(
    "History",
    "Changes under these roots, newest first. An undo is refused if a file has changed since.",
  );
  return {
    node: el("section", { class: "scroll" }, el("div", { class: "sheet stack" }, title, list)),
    enter: refresh,
    tick: refresh,
  };
}
