// The board. Its choices live in the address, so that a wall screen can be given one and a reload keeps them.

import { showDepartures } from "./departures.js";
import { byId, fill, html } from "./dom.js";
import { openPanel, refreshPanel } from "./panel.js";
import { scale } from "./range.js";
import { Feed, get } from "./service.js";
import { showAccuracy, showStatus, showUnused } from "./status.js";
import { showTimesIn } from "./words.js";

const DRAW_EVERY_MS = 250;
const POLL_EVERY_MS = 15000;
const AWAIT_FLIGHTS_MS = 2000;
const ACCURACY_EVERY_MS = 300000;

const given = new URLSearchParams(location.search);
const choices = {
  airport: given.get("airport") ?? "",
  search: given.get("find") ?? "",
  chosen: new Set(given.getAll("show")),
  utc: given.has("utc"),
};
let feed, drawing, scoredAt, listedAirports;

function draw() {
  clearTimeout(drawing);
  drawing = null;
  byId("local").setAttribute("aria-pressed", !choices.utc);
  byId("utc").setAttribute("aria-pressed", choices.utc);
  if (!feed) return;
  showTimesIn(choices.utc ? "UTC" : (feed.heading?.zone ?? "UTC"));
  showStatus(feed);
  if (feed.heading) showDepartures([...feed.flights.values()], choices);
  refreshPanel(feed.flights);
}

function choose(changes) {
  Object.assign(choices, changes);
  const { airport, search, chosen, utc } = choices;
  const kept = [["airport", airport], ["find", search], ...[...chosen].map((group) => ["show", group]), ["utc", utc && "1"]];
  history.replaceState(null, "", `?${new URLSearchParams(kept.filter(([, value]) => value))}`);
  draw();
}

function watch(airport) {
  feed?.close();
  feed = new Feed(airport, () => (drawing ??= setTimeout(draw, DRAW_EVERY_MS)));
  scoredAt = -Infinity;
  fill(byId("flights"));
  fill(byId("accuracy"));
  choose({ airport });
}

/** What changes slowly is fetched rather than pushed. A lost connection is the feed's to report. */
async function poll() {
  try {
    const { airports } = await get("airports");
    if (!feed && (choices.airport || airports.length)) watch(choices.airport || airports[0]);
    if (!feed) byId("connection").textContent = "No flights yet";
    listAirports([...new Set([...airports, choices.airport.toUpperCase()])].filter(Boolean).sort());
    showUnused(await get("unused"));
    await score();
  } catch (error) {
    if (!feed) showStatus({ fault: error.message });
  }
}

function listAirports(airports) {
  if (listedAirports === (listedAirports = airports.join())) return;
  fill(byId("airport"), airports.map((airport) => html("option", airport)));
  byId("airport").value = choices.airport.toUpperCase();
}

async function score() {
  const airport = choices.airport;
  if (!feed || performance.now() - scoredAt < ACCURACY_EVERY_MS) return;
  const accuracy = await get("accuracy", { airport });
  if (airport !== choices.airport) return;
  if (accuracy.flights) scoredAt = performance.now();
  showAccuracy(accuracy);
}

byId("airport").onchange = (event) => {
  watch(event.target.value);
  poll();
};
byId("local").onclick = () => choose({ utc: false });
byId("utc").onclick = () => choose({ utc: true });
byId("search").oninput = (event) => choose({ search: event.target.value });
byId("groups").onclick = (event) => {
  const group = event.target.closest("button")?.dataset.group;
  if (group && !choices.chosen.delete(group)) choices.chosen.add(group);
  choose({});
};
byId("flights").onclick = (event) => {
  const flight = feed.flights.get(event.target.closest("tr")?.dataset.id);
  if (flight) openPanel(flight);
};
byId("unused-open").onclick = () => byId("unused").showModal();
for (const sheet of document.querySelectorAll(".sheet")) {
  sheet.onclick = (event) => {
    if (event.target === sheet && event.clientX < sheet.offsetLeft) sheet.close();
  };
}

byId("search").value = choices.search;
fill(byId("scale"), scale());
for (;;) {
  await poll();
  await new Promise((resume) => setTimeout(resume, feed ? POLL_EVERY_MS : AWAIT_FLIGHTS_MS));
}
