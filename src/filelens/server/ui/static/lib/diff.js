// Lays one file's unified diff out side by side.

import { button, el } from "./dom.js";
import { counted, marked } from "./text.js";

const ROWS_AT_ONCE = 2000;
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

/** Rows of {gap} or {before, after, changed}, where a side is {number, text, unended} or missing. */
function parse(diff) {
  const rows = [];
  let removed = [];
  let added = [];
  let before, after, last;
  const pairUp = () => {
    for (let index = 0; index < Math.max(removed.length, added.length); index++) {
      rows.push({ before: removed[index], after: added[index], changed: true });
    }
    removed = [];
    added = [];
  };
  for (const line of diff.split("\n")) {
    const hunk = HUNK.exec(line);
    const text = line.slice(1);
    if (hunk) {
      pairUp();
      const gap = Number(hunk[1]) - (before ?? 1);
      if (gap > 0) rows.push({ gap });
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
    } else if (before === undefined) continue;
    else if (line[0] === "-") removed.push((last = { number: before++, text }));
    else if (line[0] === "+") added.push((last = { number: after++, text }));
    else if (line[0] === "\\") last.unended = true;
    else if (line[0] === " ") {
      pairUp();
      rows.push({ before: { number: before++, text }, after: (last = { number: after++, text }) });
    }
  }
  pairUp();
  return rows;
}

/** `text` as [same start, difference, same end] against `other`; unmarked if they share too little to help. */
function difference(text, other) {
  const words = (line) => line.match(/[\p{L}\p{M}\p{N}_]+|./gsu) ?? [];
  const [mine, theirs] = [words(text), words(other)];
  const shortest = Math.min(mine.length, theirs.length);
  let start = 0;
  let end = 0;
  while (start < shortest && mine[start] === theirs[start]) start++;
  while (start + end < shortest && mine.at(-1 - end) === theirs.at(-1 - end)) end++;
  const cuts = [[0, start], [start, mine.length - end], [mine.length - end]];
  const pieces = cuts.map((cut) => mine.slice(...cut).join(""));
  return (pieces[0] + pieces[2]).trim() ? pieces : [text];
}

function cells(side, other, tone, crlf) {
  if (!side) return el("td", { class: "absent", colspan: 2 });
  const shown = ({ text }) => (crlf ? text.replace(/\r$/, "") : text);
  const pieces = tone && other ? difference(shown(side), shown(other)) : [shown(side)];
  const unended = tone && side.unended && el("span", { class: "unseen" }, "no final newline");
  return [
    el("td", { class: `number ${tone}` }, side.number),
    el("td", { class: `text ${tone}` }, marked(pieces), unended),
  ];
}

function drawRow({ gap, before, after, changed }, crlf) {
  if (gap) return el("tr", {}, el("td", { class: "gap", colspan: 4 }, counted(gap, "unchanged line")));
  const [left, right] = changed ? ["removed", "added"] : ["", ""];
  return el("tr", {}, cells(before, after, left, crlf), cells(after, before, right, crlf));
}

/** The table, the first line that changes, and how many lines are added and removed. */
export function sideBySide(diff) {
  const rows = parse(diff);
  // CRs are noise where every line has one, and part of the change where only some do.
  const sides = rows.flatMap((row) => (row.changed ? [row.before, row.after] : [row.after])).filter(Boolean);
  const crlf = sides.every((side) => side.text.endsWith("\r") || side.unended);
  const body = el("tbody");
  const more = button("", drawMore, { class: "more" });
  function drawMore() {
    const drawn = body.childElementCount;
    body.append(...rows.slice(drawn, drawn + ROWS_AT_ONCE).map((row) => drawRow(row, crlf)));
    const left = rows.length - body.childElementCount;
    more.textContent = `Show more: ${counted(left, "row")} of this change not shown yet`;
    more.hidden = !left;
  }
  drawMore();
  const firstRow = rows.find((row) => row.changed);
  const columns = el(
    "colgroup",
    {},
    ["gutter", "", "gutter", ""].map((name) => el("col", { class: name })),
  );
  const titles = el(
    "tr",
    {},
    ["Current", "Proposed"].map((title) => el("th", { colspan: 2 }, title)),
  );
  return {
    node: el("div", {}, el("table", { class: "diff" }, columns, el("thead", {}, titles), body), more),
    firstChange: firstRow?.after?.number ?? firstRow?.before.number ?? 1,
    added: rows.filter((row) => row.changed && row.after).length,
    removed: rows.filter((row) => row.changed && row.before).length,
  };
}
