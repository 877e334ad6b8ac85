// The disruptions that need no file: the list above an answer, and the form that adds one.

import { byId, fillOptions, html } from "./shared/dom.js";
import { acting, button, icon, say } from "./parts.js";
import { chosen } from "./questions.js";

const KINDS = ["aircraft_out", "arrival_rate", "departure_rate", "closed"];

/** A plan starts at its moment, and a forecast of a whole day at this time. */
const USUAL_START = "08:00";

export function disruptionsBar(app) {
  const file = chosen(app, "disruptions");
  const chip = (row) => {
    const words = wordsOf(row);
    const remove = html("button.link", { ...acting("removeDisruption", { id: row.id }), "aria-label": say("remove_file", { name: words }) }, "×");
    return html("span.chip", words, remove);
  };
  return [
    file && html("span.chip", icon("file"), say("disruptions_of", { file })),
    app.state.entered.map(chip),
    button("link", "openDisruption", `+ ${say("add_disruption")}`),
  ];
}

function wordsOf({ kind, subject, start, end, value }) {
  const short = (time) => time.slice(5, 16).replace("T", " ");
  const when = end ? say("from_until", { start: short(start), end: short(end) }) : say("from_on", { start: short(start) });
  return say(`entered_${kind}`, { subject, value, when });
}

export function openForm(app) {
  const { aircraft, served_airports: airports, airports: [busiest] } = app.preview.data.contents;
  const form = byId("disruption").querySelector("form");
  const { kind, subject, start, rate } = form.elements;
  form.reset();
  fillOptions(kind, KINDS.filter((each) => aircraft.length || each !== "aircraft_out").map((each) => [each, say(`disruption_${each}`)]));
  kind.onchange = () => {
    const isOfAircraft = kind.value === "aircraft_out";
    byId("subject-label").textContent = say(isOfAircraft ? "aircraft" : "option_airport");
    const names = (isOfAircraft ? aircraft : airports).map((name) => [name, name]);
    fillOptions(subject, [["", say("please_choose")], ...names], isOfAircraft ? "" : busiest);
    rate.disabled = rate.closest("label").hidden = !kind.value.endsWith("_rate");
  };
  kind.onchange();
  start.value = `${chosen(app, "day")}T${chosen(app, "clock") ?? USUAL_START}`;
  byId("disruption-clock").textContent = say("times_at", { airport: busiest });
  showRefusal("");
  byId("disruption").showModal();
}

/** `send` is given the form's values, and fails if they are refused. */
export function enableForm(send) {
  const dialog = byId("disruption");
  const form = dialog.querySelector("form");
  const { kind, subject, start, end, rate, hours } = form.elements;
  // Both fields show a clock with no zone, so the hours are added as if that were UTC.
  hours.oninput = () => {
    if (start.value && hours.valueAsNumber > 0) end.valueAsNumber = start.valueAsNumber + Math.round(hours.valueAsNumber * 60) * 60_000;
  };
  start.oninput = hours.oninput;
  end.oninput = () => (hours.value = "");
  byId("disruption-cancel").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const values = { kind: kind.value, subject: subject.value, start: start.value, end: end.value || null };
    try {
      await send({ ...values, rate: rate.disabled ? null : rate.valueAsNumber });
      dialog.close();
    } catch (error) {
      showRefusal(error.message);
    }
  };
}

const showRefusal = (words) => (byId("disruption-fault").textContent = words);
