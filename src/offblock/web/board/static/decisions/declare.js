// The dialog in which an editor declares a disruption, or gives one a new end. The service reads and checks the times.

import { choices, go } from "../address.js";
import { fill, fillOptions, html } from "../shared/dom.js";
import { nameOf, routeOf } from "../flights.js";
import { get, post } from "../shared/request.js";
import { signed } from "../session.js";
import { shownZone } from "../times.js";
import { say } from "../shared/words.js";

/** For each kind, what its subject is, and what its value is if it has one. */
const KINDS = {
  aircraft_out: { subject: "aircraft" },
  maintenance: { subject: "aircraft", value: "base" },
  arrival_rate: { subject: "airport", value: "rate" },
  departure_rate: { subject: "airport", value: "rate" },
  closed: { subject: "airport" },
  flight_delay: { subject: "flight", value: "minutes" },
  flight_cancelled: { subject: "flight" },
};
const HOURS = [1, 2, 4, 8, 12];

const input = (name, attributes) => html("input", { name, required: "", autocomplete: "off", ...attributes });
const labelled = (name, control) => html("label", { "data-part": name }, html("span", say(`decisions.field_${name}`)), control);
const choice = (name, value, words) => html("label.choice", input(name, { type: "radio", value }), html("span", words));

const title = html("h2", { id: "declare-title" });
const what = html("p");
const endLegend = html("legend");
const zoneNote = html("p.note", { "data-part": "end" });
const fault = html("p.fault", { role: "alert" });
const submit = html("button", { id: "declare-submit" });
const cancel = html("button.cancel", { type: "button" }, say("screen.cancel"));
const lists = { aircraft: html("datalist", { id: "aircraft-list" }), airports: html("datalist", { id: "airport-list" }) };

const form = html(
  "form",
  title,
  labelled("kind", html("select", { name: "kind" })),
  what,
  labelled("aircraft", input("aircraft", { list: "aircraft-list", maxlength: 20 })),
  labelled("airport", input("airport", { list: "airport-list", maxlength: 20 })),
  labelled("base", input("base", { list: "airport-list", maxlength: 20 })),
  labelled("rate", input("rate", { type: "number", min: 0, max: 1000 })),
  labelled("minutes", input("minutes", { type: "number", min: 1, max: 2880 })),
  html(
    "fieldset",
    { "data-part": "start" },
    html("legend", say("decisions.field_start")),
    choice("start", "now", say("decisions.now")),
    choice("start", "other", say("decisions.other_time")),
    input("from", { type: "datetime-local", "data-part": "from", "aria-label": say("decisions.field_start") }),
  ),
  html(
    "fieldset",
    { "data-part": "end" },
    endLegend,
    HOURS.map((hours) => choice("end", hours, say("decisions.hours", { hours }))),
    choice("end", "open", say("decisions.no_end")),
    choice("end", "other", say("decisions.until")),
    input("until", { type: "datetime-local", "data-part": "until", "aria-label": say("decisions.until") }),
  ),
  zoneNote,
  fault,
  submit,
  cancel,
  Object.values(lists),
);
const dialog = html("dialog.prompt", { id: "declare", "aria-labelledby": "declare-title" }, form);
document.body.append(dialog);
const fields = form.elements;

/**
 * What the dialog is open for: the `flight` that it came from or the disruption being `extended`, and `changed`.
 * Its `zone` stays as it was shown, although the view behind may finish loading and change the board's.
 */
let open = {};

/** `kind` and `subject` are filled in. With a `flight`, its own delay and cancellation are offered too. */
export function openDeclare({ kind = "aircraft_out", subject, flight } = {}, changed = () => {}) {
  reset({ flight, changed });
  const kinds = Object.keys(KINDS).filter((each) => flight || KINDS[each].subject !== "flight");
  fillOptions(fields.kind, kinds.map((each) => [each, say(`decisions.kind_${each}`)]), kind);
  fields.aircraft.value = flight?.registration ?? "";
  fields.airport.value = fields.base.value = flight?.origin ?? choices().airport;
  if (subject && KINDS[kind].subject !== "flight") fields[KINDS[kind].subject].value = subject;
  fill(title, say("decisions.declare_title"));
  fill(what, flight && html("b", `${nameOf(flight)} ${routeOf(flight)}`));
  fill(endLegend, say("decisions.field_end"));
  fill(submit, say("decisions.declare_and_plan"));
  show();
  offerSubjects();
}

export function openExtend(extended, changed) {
  reset({ extended, changed });
  fill(title, say("decisions.extend_title"));
  fill(what, html("b", extended.words));
  fill(endLegend, say(extended.until ? "decisions.field_longer" : "decisions.field_from_now"));
  fill(submit, say("decisions.change_end"));
  if (extended.until) fields.until.value = wallClock(extended.until);
  show();
}

function reset(purpose) {
  open = { ...purpose, zone: shownZone() };
  form.reset();
  fields.start.value = "now";
  fill(fault);
  fill(zoneNote, say("decisions.times_in", { zone: open.zone }));
}

function show() {
  showParts();
  dialog.showModal();
  const empty = form.querySelector("input:enabled:invalid");
  (empty ?? submit).focus();
}

/** A part that the chosen kind does not need is hidden, and disabled so that the form does not ask for it. */
function showParts() {
  const { subject, value } = open.extended ? {} : KINDS[fields.kind.value];
  const hasTimes = subject !== "flight";
  const needed = open.extended ? ["end"] : ["kind", subject, value, ...(hasTimes ? ["start", "end"] : [])];
  if (needed.includes("start") && fields.start.value === "other") needed.push("from");
  if (needed.includes("end") && fields.end.value === "other") needed.push("until");
  for (const part of form.querySelectorAll("[data-part]")) {
    part.hidden = !needed.includes(part.dataset.part);
    (part.control ?? part).disabled = part.hidden;
  }
  what.hidden = !open.extended && hasTimes;
}

/** An instant as a field for a date and time takes it, on the board's clock. Swedish dates are written that way. */
const wallClock = (time) => new Date(time).toLocaleString("sv-SE", { timeZone: open.zone }).replace(" ", "T").slice(0, 16);

async function offerSubjects() {
  const offered = await get("decisions/subjects").catch(() => null);
  if (!offered) return;
  for (const [name, list] of Object.entries(lists)) {
    fill(list, offered[name].map((each) => html("option", { value: each.name }, each.note)));
  }
  for (const time of [fields.from, fields.until]) time.value ||= wallClock(offered.as_of);
}

function chosenEnd() {
  const end = fields.end.value;
  if (end === "open") return {};
  return end === "other" ? { until: fields.until.value } : { hours: Number(end) };
}

function declaration() {
  const kind = fields.kind.value;
  const { subject, value } = KINDS[kind];
  const facts = { kind, value: value && fields[value].value, carrier: open.flight?.carrier ?? choices().carrier };
  if (subject === "flight") return { ...facts, subject: open.flight.id };
  const from = fields.start.value === "other" ? fields.from.value : null;
  return { ...facts, subject: fields[subject].value, from, ...chosenEnd() };
}

async function store() {
  const { extended, changed } = open;
  const content = extended ? { from: extended.until, ...chosenEnd() } : declaration();
  const body = await signed({ ...content, zone: open.zone });
  if (!body) return;
  const { carrier } = await post(extended ? `decisions/${extended.id}/extension` : "decisions/disruptions", body);
  dialog.close();
  changed();
  if (carrier) go({ view: "recovery", carrier, plan: "1", flight: "", show: "" });
}

form.onsubmit = async (event) => {
  event.preventDefault();
  submit.disabled = true;
  await store().catch((error) => fill(fault, error.message));
  submit.disabled = false;
};
form.onchange = showParts;
form.oninput = () => fill(fault);
cancel.onclick = () => dialog.close();
