// What frames the table: the clock, the warnings, yesterday's accuracy, and what could not be used.

import { byId, fill, html, table } from "./dom.js";
import { clock, day, minutesAfter, percent } from "./words.js";

let shownWarnings;

export function showStatus({ heading, fault }) {
  const state = fault ? "✕ Not live" : !heading ? "Connecting" : heading.stale ? "▲ Feed silent" : "● Live";
  byId("connection").textContent = state;
  byId("connection").classList.toggle("failing", Boolean(fault || heading?.stale));
  document.body.classList.toggle("frozen", Boolean(fault));

  // A screen reader announces the warnings whenever they are written, so they are written only when they change.
  const warnings = warningsOf(heading, fault);
  if (shownWarnings !== (shownWarnings = warnings.join())) {
    fill(byId("warnings"), warnings.map(([title, words]) => html("p", html("b", `▲ ${title}. `), words)));
  }
  if (!heading) return;
  document.title = `${heading.airport} departures · offblock`;
  byId("key").title = `Model: ${heading.model}`;
  fill(byId("clock"), html("small", day(heading.as_of)), clock(heading.as_of));
  const badges = [
    heading.simulated && "Simulated data",
    heading.model_simulated && !heading.simulated && "Model learned from simulated data",
    heading.replay_speed !== null && `Replay ×${heading.replay_speed}`,
  ];
  fill(byId("badges"), badges.map((words) => words && html("span", words)));
}

function warningsOf(heading, fault) {
  const silence = heading?.last_heard
    ? `Nothing has been heard since ${clock(heading.last_heard)}, ${minutesAfter(heading.as_of, heading.last_heard)} min ago.`
    : "Nothing but the schedule has been heard.";
  return [
    fault && ["This board is not live", `${fault} ${heading ? `It shows ${clock(heading.as_of)}.` : ""} Trying again.`],
    heading?.stale && ["The feed is silent", `${silence} Flights shown as late may have left.`],
    heading?.disruption > 1 && [
      "More disrupted than any day that the model learned from",
      "Delays may run well past the ranges shown.",
    ],
    heading?.model_fault && ["The new model was not taken up", `${heading.model_fault} The last one is still in use.`],
  ].filter(Boolean);
}

export function showAccuracy(score) {
  if (!score.flights) return fill(byId("accuracy"), "No departures yesterday to score.");
  fill(
    byId("accuracy"),
    "Yesterday, an hour ahead: out by ",
    html("b", `${score.error_min.toFixed(1)} min`),
    ` on average (the schedule: ${score.schedule_error_min.toFixed(1)}); `,
    html("b", percent(score.within_range)),
    ` of ${score.flights} left in range.`,
    score.learned_from_it && " The model had learned from that day.",
  );
}

export function showUnused({ messages, events, files }) {
  const rows = [
    ...files.map((file) => [file.name, "", file.reason]),
    ...messages.map((message) => [clock(message.received), message.text, message.reason]),
    ...events.map((event) => [`Event ${event.id ?? ""}`, event.content, event.reason]),
  ];
  byId("unused-open").hidden = !rows.length;
  byId("unused-open").textContent = `${rows.length} received but not used`;
  const lines = rows.map(([what, text, why]) => html("tr", html("td", what), html("td", html("pre", text)), html("td", why)));
  if (!byId("unused").open) fill(byId("unused-list"), table(["From", "Content", "Why"], lines));
}
