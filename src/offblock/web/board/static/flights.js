// How a flight reads, wherever it is shown: its name, its alerts, its reason and its changes of plan.

import { addressOf } from "./address.js";
import { html } from "./shared/dom.js";
import { clock, minutesAfter, percent } from "./times.js";
import { capitalised, say, taskName } from "./shared/words.js";

/** A smaller chance of cancellation is not worth a tag. */
const NOTABLE_CANCELLATION = 0.15;

export const nameOf = (leg) => `${leg.carrier ?? ""}${leg.number ?? ""}` || say("unnamed");
export const routeOf = (leg) => `${leg.origin ?? "?"} → ${leg.destination ?? "?"}`;

/** The attributes of a link that opens a flight's panel. */
export const linkTo = (id) => ({ href: addressOf({ flight: id }), "data-flight": id, "data-key": id });
export const flightLink = (leg) => html("a", linkTo(leg.id), nameOf(leg));

export function alertWords({ code, parameters }) {
  const task = parameters.task && taskName(parameters.task);
  const alert = capitalised(say(`alerts.${code}`, { ...parameters, task }));
  if (parameters.connections > 1) return say("with_more_connections", { ...parameters, alert });
  return parameters.swap_expected ? say("unless_swapped", { alert }) : alert;
}

/** What a flight passes on to its aircraft's next departure, in the words of the alert on that. */
export const knockOnWords = ({ next: flight, next_late_min: minutes, next_swap_expected: swapExpected }) =>
  alertWords({ code: "next_departure_late", parameters: { flight, minutes, swap_expected: swapExpected } });

export const alertClass = (alert) => (alert.acknowledged ? "acknowledged" : alert.urgent ? "urgent" : "advisory");

export function reasonWords({ reason_code: code, reason_min: minutes, reason_task: task, reason_subject: subject }) {
  if (!code) return "";
  const reason = task && code === "slow_handling" ? taskName(task) : say(`reasons.${code}`, { subject });
  return capitalised(minutes === null ? reason : say("reasons.with_minutes", { reason, minutes }));
}

export const swapWords = (leg) => leg.with_own_aircraft && say("swap_expected", { time: clock(leg.with_own_aircraft) });

export function tagsOf(flight) {
  const eobtIsLater = flight.eobt && minutesAfter(flight.eobt, flight.retimed ?? flight.sobt) > 0;
  const cancellationUnsaid = !flight.alert_details.some((alert) => alert.code === "cancellation_likely");
  const tags = [
    flight.is_ferry && say("ferry"),
    flight.retimed && say("retimed_to", { time: clock(flight.retimed) }),
    eobtIsLater && `EOBT ${clock(flight.eobt)}`,
    flight.swapped_from && say("swapped_from", { registration: flight.swapped_from }),
    swapWords(flight),
    flight.planned_by && say("planned_by", { author: flight.planned_by }),
    flight.p_cancel >= NOTABLE_CANCELLATION && cancellationUnsaid && say("may_be_cancelled", { chance: percent(flight.p_cancel) }),
  ];
  return tags.map((words) => words && html("span.tag", words));
}

/** The inbound states are words with spaces, and their messages' keys have underscores. */
export const stateWords = (state) => say(`state_${state.replaceAll(" ", "_")}`);
