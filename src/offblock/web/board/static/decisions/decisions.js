// What editors have decided, on every view: the toolbar's buttons, the strip of disruptions, and the list of decisions.

import { byId, fill, html } from "../shared/dom.js";
import { PolledFeed } from "../service.js";
import { user } from "../session.js";
import { shownZone } from "../times.js";
import { say } from "../shared/words.js";
import { askToTakeBack, endNow } from "./actions.js";
import { openDeclare, openExtend } from "./declare.js";
import { disruptionLine } from "./lines.js";
import { openSheet, showSheet } from "./sheet.js";

export { openDeclare };

const POLL_EVERY_MS = 2000;
/** More lines than this would crowd out the view. The list of decisions has them all. */
const MOST_IN_STRIP = 3;

let feed = null;
let feedZone = null;
/** What the service last said: `as_of`, the logbook's `version`, and the `disruptions` in force. */
let latest = null;

/** `about` is null until the service has answered this browser. */
export function showDecisions(about) {
  if (!about) return;
  if (feedZone !== shownZone()) {
    feedZone = shownZone();
    feed?.close();
    feed = new PolledFeed("decisions/disruptions", { zone: feedZone }, draw, POLL_EVERY_MS);
  }
  draw();
}

function draw() {
  latest = feed.heading ?? latest;
  fill(
    byId("decision-buttons"),
    user.may_edit && button("declare", say("decisions.declare")),
    button("list", say("decisions.title")),
  );
  if (!latest) return;
  const news = latest.disruptions.filter((each) => !each.is_routine);
  const shown = news.slice(0, MOST_IN_STRIP);
  const more = news.length - shown.length;
  const lastLine = more > 0 && html("p.more", button("list", say("decisions.more_in_force", { count: more })));
  fill(byId("disruptions"), shown.map((each) => disruptionLine(each, latest.as_of)), lastLine);
  showSheet(latest);
}

const button = (action, words) => html("button", { "data-decide": action, "data-key": action }, words);

/** Offer a disruption of this flight or its aircraft in the flight's panel, or nothing if `flight` is null. */
export function showDeclare(flight) {
  const offer = (kind, subject, words) =>
    html("button", { "data-kind": kind, "data-subject": subject, "data-key": kind }, words);
  const mayDeclare = user.may_edit && flight;
  const isToLeave = mayDeclare && flight.offblock;
  fill(
    byId("panel-declare"),
    mayDeclare && flight.registration && offer("aircraft_out", flight.registration, say("decisions.offer_out", flight)),
    isToLeave && offer("flight_delay", flight.id, say("decisions.offer_delay")),
    isToLeave && offer("flight_cancelled", flight.id, say("decisions.offer_cancel")),
  );
  byId("panel-declare").onclick = ({ target }) => {
    const { kind, subject } = target.closest("button")?.dataset ?? {};
    if (kind) openDeclare({ kind, subject, flight: isToLeave ? flight : null }, refresh);
  };
}

const refresh = () => feed?.refresh();

const ACTIONS = {
  declare: () => openDeclare({}, refresh),
  list: () => openSheet(latest),
  end: ({ id }) => endNow(id, refresh),
  extend: ({ id }) => openExtend(latest.disruptions.find((each) => each.id === id), refresh),
  take_back: ({ id, words, declares }) => askToTakeBack({ id, words, declares }, refresh),
};

addEventListener("click", (event) => {
  const pressed = event.target.closest("[data-decide]")?.dataset;
  // The second click of two would hit the line that has moved up into the place of the first.
  if (pressed && event.detail < 2) ACTIONS[pressed.decide](pressed);
});
