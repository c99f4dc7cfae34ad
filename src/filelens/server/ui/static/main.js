// Starts the app: the page tabs, routing by fragment, global keys and the pending-review count.

import { adoptToken, get, hasToken, onConnection } from "./lib/api.js";
import { el, empty } from "./lib/dom.js";
import { themeSwitch } from "./lib/theme.js";
import { connectPage } from "./pages/connect.js";
import { historyPage } from "./pages/history.js";
import { reviewsPage } from "./pages/reviews.js";
import { rootsPage } from "./pages/roots.js";
import { searchPage } from "./pages/search.js";
import { toolsPage } from "./pages/tools.js";

const POLL_MS = 1000;

// A page is {node, enter?(), tick?(reviews)}. It is built on first visit and kept, so its state survives.
const pages = [
  { name: "search", title: "Search", build: searchPage },
  { name: "tools", title: "Tools", build: toolsPage },
  { name: "reviews", title: "Reviews", build: reviewsPage },
  { name: "history", title: "History", build: historyPage },
  { name: "roots", title: "Roots", build: rootsPage },
  { name: "connect", title: "Connect", build: connectPage },
];
const main = document.querySelector("main");
const pendingCount = el("span", { class: "count", hidden: true });
const locked = empty(
  "This page needs its link",
  "Open the link that filelens printed when it started. It ends in #token=… and changes with every run.",
);
let current = pages[0];
let pending = 0;

function route() {
  adoptToken();
  locked.hidden = hasToken();
  current = pages.find((page) => location.hash === `#${page.name}`) ?? pages[0];
  if (hasToken() && !current.view) {
    current.view = current.build();
    main.append(current.view.node);
  }
  for (const page of pages) {
    page.tab.ariaCurrent = page === current ? "page" : null;
    if (page.view) page.view.node.hidden = page !== current || !hasToken();
  }
  showPending();
  if (hasToken()) current.view.enter?.();
}

function showPending() {
  pendingCount.textContent = pending;
  pendingCount.hidden = !pending;
  document.title = `${pending ? `(${pending}) ` : ""}${current.title} · filelens`;
}

async function poll() {
  try {
    if (!hasToken()) return;
    const { reviews } = await get("reviews");
    pending = reviews.filter((review) => review.state === "PENDING").length;
    showPending();
    if (!document.hidden) await current.view?.tick?.(reviews);
  } catch {
    // The connection badge reports it, and the next round tries again.
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") current.tab.focus();
    return;
  }
  const page = event.key === "/" ? pages[0] : pages[Number(event.key) - 1];
  if (!page) return;
  event.preventDefault();
  history.pushState(null, "", `#${page.name}`);
  page.tab.focus();
  route();
}

pages.forEach((page, index) => {
  const hint = { title: `Shortcut: ${index + 1}`, "aria-keyshortcuts": index + 1 };
  page.tab = el("a", { href: `#${page.name}`, ...hint }, page.title, page.name === "reviews" && pendingCount);
  document.querySelector("nav").append(page.tab);
});
main.append(locked);
themeSwitch(document.querySelector("#theme"));
onConnection((state) => {
  document.querySelector("#connection").hidden = state !== "unreachable";
  if (state === "refused") route();
});
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
route();
poll();
