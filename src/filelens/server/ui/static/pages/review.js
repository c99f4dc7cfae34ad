// One revision of a proposed change: its diffs, an editor for each file, and the answer.

import { post } from "../lib/api.js";
import { sideBySide } from "../lib/diff.js";
import { badge, button, el, failure, fill, toast } from "../lib/dom.js";
import { pathLabel, revealed } from "../lib/text.js";

// The buttons wake this long after a change appears, so that a second click cannot answer it unseen.
const WAKE_MS = 400;
const STATES = {
  PENDING: ["Waiting for you", "warn"],
  APPROVE: ["Approved", "good", "Approved. Nothing is written until the agent commits it."],
  REVIEW: ["Sent back", "", "Your feedback goes to the agent. Nothing was written."],
  REJECT: ["Rejected", "bad", "Rejected. Nothing was written."],
  COMMITTED: ["Applied", "good", "The change was applied. History can undo it."],
};

export const stateBadge = (state) => badge(...STATES[state]);

/** `reload` replaces this pane with the review as it now stands. */
export function reviewPane(review, reload) {
  let { state } = review;
  let outdated = false;
  const files = review.files.map((file, index) => {
    const fetchText = () => post(`reviews/${review.handle}/text`, { revision: review.revision, file: index });
    return fileCard(file, state === "PENDING" && file.editable && fetchText, showEdited);
  });
  const status = el("span", { class: "push" }, stateBadge(state));
  const problem = el("div", { class: "actions", hidden: true });
  const actions = el("div", { class: "actions row wrap" });
  const comment = el("input", {
    class: "grow",
    "aria-label": "Comment",
    placeholder: "Comment for the agent (optional)",
    oninput: showEdited,
  });
  const reject = button("Reject", () => answer("REJECT"), { class: "bad", disabled: true });
  const sendBack = button("Send back", () => answer("REVIEW"), {
    disabled: true,
    title: "Give the agent your edits or comment, without approving",
  });
  const approve = button("Approve", () => answer("APPROVE"), { class: "primary", disabled: true });

  const edits = () => files.map((card, file) => ({ file, text: card.edit() })).filter(({ text }) => text !== null);

  function showEdited() {
    const edited = edits().length > 0;
    approve.textContent = edited ? "Approve with edits" : "Approve";
    sendBack.disabled = !edited && !comment.value.trim();
  }

  async function answer(action) {
    try {
      await post(`reviews/${review.handle}`, {
        revision: review.revision,
        action,
        comment: comment.value,
        edits: edits(),
      });
      reload();
    } catch (error) {
      problem.hidden = false;
      fill(problem, failure(error));
    }
  }

  function showActions() {
    if (outdated) {
      fill(
        actions,
        el("p", { class: "notice warn grow", role: "alert" }, "The agent has revised this change."),
        button("Show the new version", reload),
      );
    } else if (state === "PENDING") fill(actions, comment, reject, sendBack, approve);
    else fill(actions, el("p", { class: "muted", role: "status" }, STATES[state][2]));
  }

  const body = el(
    "div",
    { class: "scroll padded stack", tabindex: 0, role: "region", "aria-label": "Proposed change" },
    el(
      "header",
      { class: "row" },
      el("h1", {}, review.tool),
      review.revision > 1 && badge(`revision ${review.revision}`),
      review.edited && badge("with your edits"),
      status,
    ),
    review.comment && el("p", { class: "notice" }, "Your comment: ", review.comment),
    review.operations.length > 0 &&
      el(
        "div",
        { class: "card" },
        review.operations.map((line) => el("p", { class: "output wrapped mono" }, revealed(line))),
      ),
    files.map((file) => file.node),
  );
  showActions();
  setTimeout(() => (approve.disabled = reject.disabled = false), WAKE_MS);
  return {
    node: el("div", { class: "column" }, body, problem, actions),
    settled: () => state !== "PENDING",
    hasInput: () => state === "PENDING" && !sendBack.disabled,
    update(latest) {
      if (outdated || latest.revision < review.revision) return;
      if (latest.revision > review.revision) {
        if (state !== "PENDING") return reload();
        outdated = true;
      } else if (latest.state !== state && latest.state !== "PENDING") state = latest.state;
      else return;
      fill(status, outdated ? badge("Outdated") : stateBadge(state));
      showActions();
    },
  };
}

function goToLine(area, line) {
  const offset = area.value.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  area.setSelectionRange(offset, offset);
  area.scrollTop = (line - 4) * parseFloat(getComputedStyle(area).lineHeight);
}

/** The file can be edited only if there is a `fetchText`. */
function fileCard({ path, created, diff, remark }, fetchText, onEdit) {
  const table = sideBySide(diff);
  const header = el(
    "header",
    { class: "row" },
    el("span", { class: "mono grow" }, pathLabel(path)),
    created && badge("new file", "good"),
  );
  const node = el(
    "section",
    { class: "card" },
    header,
    remark && el("p", { class: "body muted" }, `This file is ${remark}.`),
  );
  let draft, unedited;

  async function toggle() {
    if (!draft) {
      const proposed = await fetchText().catch((error) => toast(error.message));
      if (!proposed || draft) return;
      draft = el("textarea", {
        class: "draft mono",
        "aria-label": `Proposed text of ${path}`,
        spellcheck: "false",
        oninput: onEdit,
      });
      draft.value = proposed.text;
      unedited = draft.value;
      header.after(draft);
      goToLine(draft, table.firstChange);
      edit.textContent = "Discard edits";
      draft.focus();
    } else {
      draft.remove();
      draft = null;
      edit.textContent = "Edit";
      onEdit();
    }
  }

  const edit = button("Edit", toggle);
  if (table.added || table.removed) {
    header.append(
      el("span", { class: "good mono" }, `+${table.added}`),
      el("span", { class: "bad mono" }, `−${table.removed}`),
    );
    node.append(el("div", { class: "diff-frame mono" }, table.node));
  }
  if (fetchText) header.append(edit);
  return { node, edit: () => (draft && draft.value !== unedited ? draft.value : null) };
}
