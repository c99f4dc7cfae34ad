// The list of reviews, and which one is open.

import { get } from "../lib/api.js";
import { el, empty, failure, fill, whenChanged } from "../lib/dom.js";
import { picker } from "../lib/picker.js";
import { moment, revealed } from "../lib/text.js";
import { reviewPane, stateBadge } from "./review.js";

export function reviewsPage() {
  const stage = el("div", { class: "column" });
  const list = picker("Reviews", (handle) => {
    followNew = false;
    choose(handle);
  });
  const unsent = new Map();
  const split = el("div", { class: "split reviews", hidden: true }, list.node, stage);
  const nothing = empty("Nothing to review", [
    "A change waits here when an agent calls ",
    el("code", {}, "propose_and_review"),
    ", or any writing tool under ",
    el("code", {}, "--require-review"),
    ".",
  ]);
  let chosen, pane, followNew;

  /** A pane with edits or a comment in it is kept while the person looks at another review. */
  function choose(handle) {
    if (handle === chosen) return;
    if (pane?.hasInput()) unsent.set(chosen, pane);
    [chosen, pane] = [handle, unsent.get(handle)];
    unsent.delete(handle);
    fill(stage, pane?.node);
    if (!pane) load(handle);
  }

  async function load(handle) {
    try {
      const review = await get(`reviews/${handle}`);
      if (chosen !== handle || pane) return;
      pane = reviewPane(review, () => reload(handle));
      followNew ||= review.state === "PENDING";
      fill(stage, pane.node);
    } catch (error) {
      if (chosen === handle) fill(stage, el("div", { class: "padded" }, failure(error)));
    }
  }

  function reload(handle) {
    unsent.delete(handle);
    if (chosen !== handle) return;
    pane = null;
    if (stage.contains(document.activeElement)) list.node.focus();
    load(handle);
  }

  const option = ({ handle, summary, state, time }) =>
    list.option(
      handle,
      "item tall",
      el("span", { class: "path", title: summary }, el("span", { class: "name" }, revealed(summary))),
      el("span", { class: "row" }, stateBadge(state), el("span", { class: "push" }, moment(time))),
    );

  const drawList = whenChanged((reviews) => {
    nothing.hidden = reviews.length > 0;
    split.hidden = !reviews.length;
    list.show(reviews.map(option));
    list.markValue(chosen);
  });

  // A change that awaits an answer is never swapped for another: the click meant for it would land on that one.
  function tick(reviews) {
    drawList(reviews);
    const current = reviews.find(({ handle }) => handle === chosen);
    const waiting = reviews.findLast(({ state }) => state === "PENDING");
    if (current) pane?.update(current);
    const next = chosen ? followNew && pane?.settled() && waiting : (waiting ?? reviews[0]);
    if (next) {
      followNew = true;
      list.markValue(next.handle);
      choose(next.handle);
    }
  }

  const enter = () =>
    get("reviews").then(
      ({ reviews }) => tick(reviews),
      () => {},
    );
  return { node: el("section", { class: "column" }, nothing, split), enter, tick };
}
