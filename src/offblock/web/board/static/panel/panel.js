// One flight, opened. Its figures follow the board's own row, and the rest is fetched every few seconds.

import { choices, leaveFlight } from "../address.js";
import { byId, fill, focusOn, html } from "../shared/dom.js";
import { nameOf, routeOf } from "../flights.js";
import { get } from "../shared/request.js";
import { say } from "../shared/words.js";
import { resetEditing, showEditing } from "./editing.js";
import { alertList, detailSections, recordSections, summary } from "./sections.js";
import { resetWhatIf, showWhatIf } from "./what_if.js";

const REFRESH_MS = 5000;
/** If one of these changes in the row, the rest of the panel is fetched at once. */
const FOLLOWED_FIELDS = ["expected", "in_block", "registration", "group", "reason_code"];

const panel = byId("panel");
/** The open flight: its `id`, its `row` on the board if it has one, its `details`, and any `fault` in fetching them. */
let open = null;

/** Show the flight with this id, or none. `row` is its latest row, if the departures view has it. */
export function showPanel(id, row) {
  if (id !== (open?.id ?? "")) switchTo(id);
  if (!open) return;
  const rowMoved = row && open.row && FOLLOWED_FIELDS.some((field) => row[field] !== open.row[field]);
  open.row = row;
  if (rowMoved || performance.now() - open.askedAt > REFRESH_MS) refresh();
  draw();
}

function switchTo(id) {
  const closed = open;
  open = id ? { id, askedAt: -Infinity } : null;
  resetEditing();
  resetWhatIf();
  if (open && !panel.open) panel.showModal();
  panel.scrollTop = 0;
  if (open) return;
  panel.close();
  focusOn(closed.id, document.querySelector("main"));
}

async function refresh() {
  const asked = open;
  if (!asked) return;
  if (asked.isFetching) return void (asked.askedAt = -Infinity);
  asked.askedAt = performance.now();
  asked.isFetching = true;
  try {
    asked.details = await get("flight", { id: asked.id });
    asked.fault = null;
  } catch (error) {
    asked.fault = error.message;
  }
  asked.isFetching = false;
  if (asked === open) draw();
}

function draw() {
  const { details, fault } = open;
  const flight = open.row || details?.flight;
  fill(byId("panel-title"), flight ? title(flight) : open.id);
  fill(byId("panel-summary"), fault && html("p.fault", fault), flight && summary(flight, details));
  fill(byId("panel-alerts"), flight && alertList(flight, details));
  fill(byId("panel-details"), details ? detailSections(details, flight, byId("panel-summary").clientWidth) : !fault && html("p.note", say("loading")));
  fill(byId("panel-record"), details && recordSections(details));
  showEditing(flight, details, refresh);
  showWhatIf(flight, details);
}

function title(flight) {
  const aircraft = [flight.registration, flight.aircraft_type, flight.stand && say("on_stand", flight)];
  return [nameOf(flight), html("span", ` ${routeOf(flight)} `), html("small", aircraft.filter(Boolean).join(" · "))];
}

// The dialog closes itself on Escape and on its button, and the address must then follow.
panel.onclose = () => {
  if (!panel.open && choices().flight) leaveFlight();
};
