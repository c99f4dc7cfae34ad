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
    open(handle);
  });
  const split = el("div", { class: "split reviews", hidden: true }, list.node, stage);
  const nothing = empty(
    "Nothing to review",
    ["A change waits here when an agent calls ", el("code", {}, "propose_and_review"), ", or any writing tool under ", el("code", {}, "--require-review"), "."],
  );
  let chosen, pane, followNew;

  async function open(handle) {
    [chosen, pane] = [handle, null];
    try {
      const review = await get(`reviews/${handle}`);
      if (chosen !== handle) return;
      pane = reviewPane(review, () => open(handle).then(() => list.node.focus()));
      followNew ||= review.state === "PENDING";
      fill(stage, pane.node);
    } catch (error) {
      if (chosen === handle) fill(stage, el("div", { class: "padded" }, failure(error)));
    }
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
    if (next && next.handle !== chosen) {
      followNew = true;
      list.markValue(next.handle);
      open(next.handle);
    }
  }

  const enter = () => get("reviews").then(({ reviews }) => tick(reviews), () => {});
  return { node: el("section", { class: "column" }, nothing, split), enter, tick };
}
