// Nobody scrolls a wall screen, so the board turns its own pages there. The worst flights stay at the top of each.

import { choices } from "./address.js";
import { byId, fill } from "./shared/dom.js";
import { say } from "./shared/words.js";

const PAGE_MS = 12000;
/** The first page holds the worst flights, so it stays for this many turns. */
const FIRST_PAGE_TURNS = 2;
/** A screen at least this wide is taken for a wall screen, unless the address says otherwise. */
const WALL_PIXELS = 1800;
/** No page is turned while somebody uses the board, nor for this long afterwards. */
const IN_USE_MS = 120000;
/** The flights that stay in view are the first of these, and take at most this share of the height. */
const WORST_ROWS = "#flights tr:is(.attention, .late)";
const MOST_PINNED_SHARE = 0.55;
/** A hub has dozens of pages. Those that need attention come round again after this many of the others. */
const MOST_CALM_PAGES = 5;

const main = document.querySelector("main");
let lastUsed = -Infinity;
let turnsShown = 0;
let calmPagesShown = 0;
let nextCalmPage = 0;
let view = null;

export const isWall = () => choices().wall ?? innerWidth >= WALL_PIXELS;

function isTurning() {
  const isInUse = performance.now() - lastUsed < IN_USE_MS || document.querySelector("dialog[open]");
  return Boolean(view?.pagedRows) && isWall() && !isInUse;
}

const heightOf = (element) => element.getBoundingClientRect().height;

/** The worst flights, with their headings, as far as they fit into their share of the page. */
function worstRows() {
  let bottom = heightOf(byId("columns"));
  const rows = [...main.querySelectorAll(WORST_ROWS)].filter((row) => row.offsetParent);
  const fitting = rows.filter((row) => (bottom += heightOf(row)) <= MOST_PINNED_SHARE * main.clientHeight);
  return fitting.slice(0, fitting.findLastIndex((row) => row.matches(".flight")) + 1);
}

/** Hold these rows, and no others, below the table's header. Gives the height that they cover with it. */
function pin(rows) {
  for (const row of main.querySelectorAll(".pinned")) row.classList.remove("pinned");
  let covered = heightOf(byId("columns"));
  for (const row of rows) {
    row.classList.add("pinned");
    row.style.top = `${covered}px`;
    covered += heightOf(row);
  }
  return covered;
}

/** Each page's scroll position, and whether it needs attention. A row that does not fit whole starts the next page. */
function layOutPages() {
  const covered = pin(worstRows());
  const origin = main.getBoundingClientRect().top - main.scrollTop;
  const pages = [{ start: 0, isUrgent: true }];
  for (const row of main.querySelectorAll(`${view.pagedRows}:not(.pinned)`)) {
    const { top, bottom } = row.getBoundingClientRect();
    const fits = bottom - origin <= pages.at(-1).start + main.clientHeight + 1;
    const start = Math.min(top - origin - covered, main.scrollHeight - main.clientHeight);
    if (!fits) pages.push({ start, isUrgent: row.matches(".attention") });
  }
  return pages;
}

const presentPage = (pages) => Math.max(pages.findLastIndex(({ start }) => start <= main.scrollTop + 2), 0);

export function showPage(shownView) {
  view = shownView;
  if (!isTurning()) pin([]);
  const pages = isTurning() ? layOutPages() : [];
  byId("wall").hidden = !view.pagedRows;
  byId("wall").ariaPressed = isWall();
  byId("page").hidden = pages.length < 2;
  fill(byId("page"), say("page", { page: presentPage(pages) + 1, pages: pages.length }));
}

/** Start at once, although the user has only just touched the board to ask for it. */
export function startTurning() {
  lastUsed = -Infinity;
}

/** A round shows all the urgent pages, and then the next few of the others. */
function pageAfter(page, pages) {
  const following = (page + 1) % pages.length;
  if (!pages[page].isUrgent) {
    nextCalmPage = following;
    return ++calmPagesShown < MOST_CALM_PAGES ? following : 0;
  }
  if (pages[following].isUrgent) return following;
  calmPagesShown = 0;
  return nextCalmPage < pages.length ? Math.max(nextCalmPage, following) : following;
}

function turn() {
  if (!isTurning()) return;
  const pages = layOutPages();
  const page = presentPage(pages);
  if (page === 0 && ++turnsShown < FIRST_PAGE_TURNS) return;
  turnsShown = 0;
  main.scrollTop = pages[pageAfter(page, pages)].start;
  showPage(view);
}

for (const kind of ["pointerdown", "wheel", "keydown"]) {
  addEventListener(kind, () => (lastUsed = performance.now()), { passive: true });
}
setInterval(turn, PAGE_MS);
