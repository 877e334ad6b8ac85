// What frames every view: the clock, the state of the connection, the warnings, and the notes at the foot.

import { byId, cells, fill, html, table } from "./shared/dom.js";
import { clock, day, minutesAfter, percent } from "./times.js";
import { say } from "./shared/words.js";

/** The model's cautions that the warning of a silent feed makes needless. */
const SAID_BY_SILENCE = ["forecast.news_ends", "forecast.no_news"];

/** The sign, message and tone of the board's true state. */
function stateOf({ heading, fault, hasNoFlights }) {
  if (fault) return ["✕", "not_live", "failing"];
  if (hasNoFlights) return ["○", "no_flights_yet", "idle"];
  if (!heading) return ["○", "connecting", "idle"];
  if (heading.replay_ended) return ["■", "replay_ended", "idle"];
  if (heading.stale) return ["▲", "feed_silent", "failing"];
  if (heading.replay_speed === 0) return ["■", "replay_paused", "idle"];
  return heading.replay_speed === null ? ["●", "live", "good"] : ["▶", "replaying", "good"];
}

/** `state` has the feed's `heading` and `fault`, and the service's own `warnings`, each a `code` and its `text`. */
export function showStatus(state) {
  const { heading, fault } = state;
  const [sign, code, tone] = stateOf(state);
  fill(byId("connection"), `${sign} ${say(code, { speed: heading?.replay_speed })}`);
  byId("connection").className = tone;
  document.body.classList.toggle("frozen", Boolean(fault));
  fill(byId("warnings"), warningsOf(state).map(([title, words]) => html("p", html("b", `▲ ${title} `), words)));
  if (!heading) return;

  fill(byId("clock"), html("small", day(heading.as_of)), clock(heading.as_of));
  fill(byId("news"), heading.news_until && say("news_until", { time: clock(heading.news_until) }));
  byId("key").title = heading.model;
  const simulated = heading.simulated ? "simulated_data" : heading.model_simulated && "simulated_model";
  const badges = [simulated, heading.stands_unchecked && "stands_unchecked"].filter(Boolean);
  fill(byId("badges"), badges.map((code) => html("span", say(code))));
}

function warningsOf({ heading, fault, warnings }) {
  const shown = heading && say("it_shows", { time: clock(heading.as_of) });
  const fresh = warnings.filter(({ code }) => !(heading?.stale && SAID_BY_SILENCE.includes(code)));
  const sentences = fault ? [] : [...fresh.map(({ text }) => text), ...(heading?.cautions ?? [])];
  return [
    fault && [say("warning_not_live"), [fault, shown, say("trying_again")].filter(Boolean).join(" ")],
    heading?.stale && !heading.replay_ended && [say("warning_silent"), silenceOf(heading)],
    // A message's first line is its cause, and the rest its remedy.
    ...sentences.map((words) => words.split("\n")).map(([cause, ...remedy]) => [cause, remedy.join(" ")]),
  ].filter(Boolean);
}

function silenceOf({ last_heard: heard, as_of: now }) {
  return heard ? say("silent_since", { time: clock(heard), minutes: minutesAfter(now, heard) }) : say("silent_always");
}

export function showAccuracy(score) {
  if (!score) return fill(byId("accuracy"));
  if (!score.flights) return fill(byId("accuracy"), say("accuracy_none"));
  const figures = {
    error: score.error_min.toFixed(1),
    schedule_error: score.schedule_error_min.toFixed(1),
    within: percent(score.within_range),
    flights: score.flights,
  };
  const tobt = score.tobt_flights > 0 && { tobt_error: score.tobt_error_min.toFixed(1), error: score.error_beside_tobt_min.toFixed(1) };
  fill(byId("accuracy"), say("accuracy", figures), tobt && ` ${say("accuracy_tobt", tobt)}`, score.learned_from_it && ` ${say("accuracy_learned")}`);
}

export function showUnused({ messages, events, files }) {
  const rows = [
    ...files.flatMap(({ name, reason, rows: faulty }) => [
      [name, "", reason],
      ...faulty.map((row) => [say("unused_row", { name, row: row.row ?? "?" }), row.content, row.reason]),
    ]),
    ...messages.map((message) => [clock(message.received), message.text, message.reason]),
    ...events.map((event) => [say("unused_event", { id: event.id ?? "" }), event.content, event.reason]),
  ];
  byId("unused-open").hidden = !rows.length;
  byId("unused-open").textContent = say("unused_count", { count: rows.length });
  byId("unused-open").onclick = () => openUnused(rows);
}

function openUnused(rows) {
  const lines = rows.map(([source, content, reason]) => html("tr", cells(source, html("pre", content), reason)));
  fill(byId("unused-list"), table([say("unused_from"), say("unused_content"), say("why")], lines));
  byId("unused").showModal();
}
