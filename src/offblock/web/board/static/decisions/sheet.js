// The list of decisions: a sheet that every board can open, and that follows the logbook while it is open.

import { choices } from "../address.js";
import { fill, html } from "../shared/dom.js";
import { get } from "../shared/request.js";
import { shownZone } from "../times.js";
import { viewNamed } from "../view_list.js";
import { language, say } from "../shared/words.js";
import { decisionLine, disruptionLine } from "./lines.js";

const noteLink = html("a.button", { id: "shift-note", target: "_blank" }, say("decisions.note"));
const inForce = html("div");
const decided = html("div");
const sheet = html(
  "dialog.sheet",
  { id: "decisions", "aria-labelledby": "decisions-title" },
  html(
    "header",
    html("h2", { id: "decisions-title" }, say("decisions.title")),
    noteLink,
    html("form", { method: "dialog" }, html("button", say("close"))),
  ),
  inForce,
  decided,
);
document.body.append(sheet);

/** The logbook's version and the zone for which the list was last asked. */
let askedFor = null;

export function openSheet(latest) {
  askedFor = null;
  fill(decided, html("p.note", say("loading")));
  sheet.showModal();
  if (latest) showSheet(latest);
}

export function showSheet({ as_of: now, version, disruptions }) {
  if (!sheet.open) return;
  const chosen = choices();
  const { subject } = viewNamed(chosen.view);
  noteLink.href = `decisions/note?${new URLSearchParams({ [subject]: chosen[subject], zone: shownZone(), lang: language })}`;
  fill(inForce, disruptions.length > 0 && html("h3", say("decisions.note_in_force")), disruptions.map((each) => disruptionLine(each, now)));
  if (askedFor !== `${version} ${shownZone()}`) fetchList(`${version} ${shownZone()}`);
}

async function fetchList(wanted) {
  askedFor = wanted;
  try {
    const list = await get("decisions", { zone: shownZone() });
    if (askedFor === wanted) showList(list);
  } catch (error) {
    askedFor = null;
    fill(decided, html("p.fault", error.message));
  }
}

function showList({ hours, decisions, left_out: leftOut }) {
  fill(
    decided,
    html("h3", say("decisions.last_hours", { hours })),
    decisions.length ? decisions.map(decisionLine) : html("p.note", say("decisions.note_none")),
    leftOut > 0 && html("p.note", say("decisions.earlier_left_out", { count: leftOut })),
  );
}
