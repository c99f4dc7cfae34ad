// Showing text from files faithfully, and wording numbers and times.

import { el } from "./dom.js";

// Controls, zero-width and direction-changing characters can make code read differently from how it runs.
const UNSEEN = /((?![\t\n\ufe0f])[\p{Cc}\p{Default_Ignorable_Code_Point}\u2028\u2029])/u;

export function revealed(text) {
  return text.split(UNSEEN).map((part, index) => {
    if (index % 2 === 0) return part;
    const code = part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    return el("span", { class: "unseen" }, part === "\r" ? "CR" : `U+${code}`);
  });
}

/** `pieces` alternate between plain and marked text, starting with plain. */
export const marked = (pieces) =>
  pieces.map((piece, index) => (index % 2 ? piece && el("mark", {}, revealed(piece)) : revealed(piece)));

export function pathLabel(path) {
  const cut = path.lastIndexOf("/", path.length - 2) + 1;
  return el(
    "span",
    { class: "path", title: path },
    el("span", { class: "folder" }, revealed(path.slice(0, cut))),
    el("span", { class: "name" }, revealed(path.slice(cut))),
  );
}

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export function duration(milliseconds) {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(2)} s`;
  return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
}

export function moment(seconds) {
  const date = new Date(seconds * 1000);
  const today = date.toDateString() === new Date().toDateString();
  const style = today ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" };
  return el("time", { class: "muted", datetime: date.toISOString() }, date.toLocaleString(undefined, style));
}
