// The board: it follows the address, keeps one feed open for the view that is shown, and draws whatever changes.

import { addressOf, adjust, choices, go, onChoice } from "./address.js";
import { showDecisions } from "./decisions/decisions.js";
import { byId, fill, fillOptions, html } from "./shared/dom.js";
import { watchDialogs } from "./dialogs.js";
import { isWall, showPage, startTurning } from "./paging.js";
import { showPanel } from "./panel/panel.js";
import { knowAirportCodes } from "./search.js";
import { get } from "./shared/request.js";
import { showSignedOut, showUser } from "./session.js";
import { showAccuracy, showStatus, showUnused } from "./status.js";
import { showTimesIn } from "./times.js";
import { VIEWS, viewNamed } from "./view_list.js";
import { language, say, wordPage } from "./shared/words.js";

const DRAW_EVERY_MS = 250;
const POLL_EVERY_MS = 15000;
const POLL_SOON_MS = 2000;
const ACCURACY_EVERY_MS = 300000;
const OTHER_LANGUAGE = language === "zh" ? ["en", "English"] : ["zh", "中文"];
/** For each kind of subject, the list in `about` that offers them, the busiest first. */
const SUBJECT_LISTS = { airport: "airports", carrier: "carriers" };
/** What a view is given while no airport or carrier is known. */
const NO_FEED = { heading: null, fault: null, flights: new Map(), close() {} };

const main = document.querySelector("main");

/** What `GET /board/about` last said, and why it could not be fetched, if so. */
let about = null;
let aboutFault = null;
let view = null;
let feed = NO_FEED;
let feedName = "";
let drawing = null;
let polling = null;
let accuracyDueAt = 0;

const offeredSubjects = () => about?.[SUBJECT_LISTS[view.subject]] ?? [];

function followAddress() {
  const chosen = choices();
  view = viewNamed(chosen.view);
  const subject = chosen[view.subject] || offeredSubjects()[0];
  if (subject && !chosen[view.subject]) return adjust({ [view.subject]: subject });
  if (feedName !== `${view.name} ${subject}`) {
    feedName = `${view.name} ${subject}`;
    openView(subject);
  }
  draw();
}

function openView(subject) {
  feed.close();
  feed = subject ? view.open(subject, drawSoon) : NO_FEED;
  for (const each of VIEWS) byId(each.container).hidden = each.container !== view.container;
  fill(byId("groups"));
  fill(byId("empty"));
  scrollToTop();
  accuracyDueAt = 0;
  showAccuracy(null);
  pollIn(0);
}

/** On a phone the whole page scrolls, and elsewhere only its middle. */
function scrollToTop() {
  main.scrollTop = 0;
  scrollTo(0, 0);
}

function drawSoon() {
  drawing ??= setTimeout(draw, DRAW_EVERY_MS);
}

function draw() {
  clearTimeout(drawing);
  drawing = null;
  const chosen = choices();
  const { heading } = feed;
  const fault = feed === NO_FEED || (feed.fault && aboutFault) ? aboutFault : feed.fault;
  const hasNoFlights = Boolean(about) && feed === NO_FEED;
  showTimesIn(chosen.utc ? "UTC" : (heading?.zone ?? "UTC"), heading?.as_of);
  showControls(chosen);
  showStatus({ heading, fault, hasNoFlights, warnings: about?.warnings ?? [] });
  fill(byId("waiting"), !heading && !fault && say(hasNoFlights ? "waiting_for_flights" : "loading"));
  showDecisions(about);
  view.show(feed, chosen);
  showPanel(chosen.flight, view.name === "departures" && feed.flights.get(chosen.flight));
  showPage(view);
}

function showControls(chosen) {
  const subject = chosen[view.subject];
  const title = `${subject} ${say(view.titleCode)}`.trim();
  document.title = `${title} · offblock`;
  fill(byId("title"), title);
  fill(byId("views"), VIEWS.map(viewLink));
  fill(byId("key"), view.keyCode && say(view.keyCode));

  const listed = [...new Set([...offeredSubjects(), subject])].filter(Boolean).sort();
  fillOptions(byId(view.subject), listed.map((code) => [code, code]), subject);
  for (const kind of Object.keys(SUBJECT_LISTS)) byId(kind).hidden = kind !== view.subject || !subject;
  byId("local").ariaPressed = !chosen.utc;
  byId("utc").ariaPressed = Boolean(chosen.utc);
  byId("language").href = addressOf({ lang: OTHER_LANGUAGE[0] });
  byId("search").hidden = !view.searches;
  if (byId("search").value !== chosen.find) byId("search").value = chosen.find;
}

function viewLink({ name, titleCode }) {
  const attributes = { href: addressOf({ view: name, flight: "", show: "" }), "data-view": name, "data-key": name };
  return html("a", { ...attributes, "aria-current": name === view.name && "page" }, say(titleCode));
}

/** What changes slowly is fetched rather than pushed. */
async function poll() {
  pollIn(feed !== NO_FEED && !feed.fault ? POLL_EVERY_MS : POLL_SOON_MS);
  try {
    about = await get("board/about", { airport: view.subject === "airport" ? choices().airport : "" });
    aboutFault = null;
    showUser(about.user);
    knowAirportCodes(about.icao_codes ?? {});
    followAddress();
    showUnused(await get("unused"));
    await score();
  } catch (error) {
    if (error.status === 401) showSignedOut();
    aboutFault = error.message;
    draw();
  }
}

function pollIn(milliseconds) {
  clearTimeout(polling);
  polling = setTimeout(poll, milliseconds);
}

async function score() {
  const { airport } = choices();
  if (view.name !== "departures" || !airport || performance.now() < accuracyDueAt) return;
  const asked = feedName;
  accuracyDueAt = performance.now() + ACCURACY_EVERY_MS;
  const accuracy = await get("accuracy", { airport }).catch(() => null);
  if (asked !== feedName) return;
  if (!accuracy?.flights) accuracyDueAt = 0;
  showAccuracy(accuracy);
}

/** Links to views and flights move within the page, unless the user asks for a new tab. */
function followLink(event) {
  const link = event.target.closest("[data-view], [data-airport], [data-flight]")?.dataset;
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.flight) go({ flight: link.flight });
  else if (link.airport) go({ view: "departures", airport: link.airport, find: choices().carrier });
  else go({ view: link.view, flight: "", show: "" });
}

/** Other flights are shown now, and the worst of them are at the top. */
function filterBy(changes) {
  adjust(changes);
  scrollToTop();
}

function toggleGroup(event) {
  const group = event.target.closest("button")?.dataset.group;
  const { show } = choices();
  if (group) filterBy({ show: show.includes(group) ? show.filter((each) => each !== group) : [...show, group] });
}

document.onclick = followLink;
byId("groups").onclick = toggleGroup;
byId("airport").onchange = (event) => go({ airport: event.target.value });
byId("carrier").onchange = (event) => go({ carrier: event.target.value });
byId("local").onclick = () => adjust({ utc: "" });
byId("utc").onclick = () => adjust({ utc: "1" });
byId("search").oninput = (event) => filterBy({ find: event.target.value });
byId("wall").onclick = () => {
  startTurning();
  adjust({ wall: isWall() ? "0" : "1" });
};
addEventListener("resize", drawSoon);
onChoice(followAddress);
watchDialogs();

wordPage();
byId("search").placeholder = say("find_hint");
[byId("language").lang, byId("language").textContent] = OTHER_LANGUAGE;
followAddress();
