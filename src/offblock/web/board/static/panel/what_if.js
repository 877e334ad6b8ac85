// Trying a hold or a swap in a flight's panel, and the advice for its aircraft. Nothing here is stored.

import { adviceItem } from "../advice.js";
import { byId, cells, fill, fillOptions, html, table } from "../shared/dom.js";
import { nameOf, routeOf } from "../flights.js";
import { get } from "../shared/request.js";
import { clock, minutesAfter, signed, withDelay } from "../times.js";
import { say } from "../shared/words.js";

const ADVICE_EVERY_MS = 30000;

let flight = null;
let adviceDueAt = 0;
/** Counts the questions asked, so that a slow answer cannot replace a later one. */
let asked = 0;
/** The path and query of the trial that is shown. */
let trial = null;
/** The forecasts and decisions on which that trial rests. */
let premises = "";

export function resetWhatIf() {
  asked += 1;
  trial = null;
  adviceDueAt = 0;
  fill(byId("advice"));
  fill(byId("what-if-result"));
}

export function showWhatIf(openFlight, details) {
  const latest = JSON.stringify([openFlight?.expected, details?.rotation.map((leg) => [leg.id, leg.offblock]), details?.decisions]);
  if (latest !== premises && trial && openFlight?.offblock) ask(...trial);
  premises = latest;
  flight = openFlight;
  byId("what-if").hidden = !(flight?.offblock && details);
  if (byId("what-if").hidden) return;
  const option = (leg) => [leg.id, `${clock(leg.sobt)} ${nameOf(leg)} → ${leg.destination ?? "?"} ${leg.registration ?? ""}`];
  fillOptions(byId("swap-with"), details.swaps.map(option));
  byId("swap").hidden = !details.swaps.length;
  if (performance.now() >= adviceDueAt) fetchAdvice();
}

async function fetchAdvice() {
  const { id, carrier, registration } = flight;
  if (!(carrier && registration)) return;
  adviceDueAt = performance.now() + ADVICE_EVERY_MS;
  const answer = await get("network/advice", { carrier }).catch((error) => ({ advice: [], refusal: error.message }));
  if (id !== flight?.id) return;
  const own = answer.advice.filter((row) => [row.registration, row.other_registration].includes(registration));
  const tryButton = (row) => {
    const action = row.action === "swap" ? { "data-other": row.other_id } : { "data-minutes": row.hold_min };
    return html("button", { "data-id": row.id, "data-key": row.id, ...action }, say("try_this"));
  };
  const advice = own.map((row) => adviceItem(row, tryButton(row)));
  fill(byId("advice"), own.length ? html("ul.advice", advice) : html("p.note", answer.refusal ?? say("no_advice_for_aircraft")));
}

async function ask(path, query) {
  const question = ++asked;
  trial = [path, query];
  const answer = await get(path, query).catch((error) => error);
  if (question !== asked) return;
  fill(byId("what-if-result"), answer instanceof Error ? html("p.fault", answer.message) : effectOf(answer));
}

async function tryOut(path, query) {
  await ask(path, query);
  byId("what-if-result").scrollIntoView({ block: "nearest" });
}

function change(minutes) {
  if (!minutes) return say("no_change");
  return html(minutes > 0 ? "strong.worse" : "strong.better", say(minutes > 0 ? "later" : "earlier", { minutes: Math.abs(minutes) }));
}

const spread = ({ change_q10: low, change_q90: high }) => low !== high && say("from_to", { low: signed(low), high: signed(high) });

function effectOf({ legs, totals, cautions }) {
  const rows = legs.map((leg) => {
    const newAircraft = leg.new_registration !== leg.registration && say("flown_by", { registration: leg.new_registration ?? "?" });
    return html(
      "tr",
      cells(
        [nameOf(leg), html("small", routeOf(leg))],
        leg.before ? [withDelay(leg.before, leg.sobt), leg.waits_for_aircraft && html("small", say("later_with_its_aircraft"))] : say("grounded"),
        leg.after ? [withDelay(leg.after, leg.sobt), html("small", newAircraft)] : say("grounded"),
        leg.offblock_before && leg.offblock_after && [change(minutesAfter(leg.offblock_after, leg.offblock_before)), html("small", spread(leg))],
      ),
    );
  });
  const sums = totals
    .filter(({ measure, change }) => ["delay_min", "late", "missed_passengers"].includes(measure) || (measure === "cancelled" && Math.abs(change) >= 0.5))
    .map((total) => {
      const mean = total.measure === "delay_min" ? Math.round(total.change) : Math.round(10 * total.change) / 10;
      return html("div", html("dt", say(`total_${total.measure}`)), html("dd", signed(mean)), html("dd.note", spread(total)));
    });
  return [
    table([say("flight"), say("before"), say("after"), say("effect")], rows),
    html("dl.figures", sums),
    ...cautions.map((caution) => html("p.fault", caution)),
    html("p.note", say("what_if_note")),
  ];
}

byId("hold").onsubmit = (event) => {
  event.preventDefault();
  tryOut("flight/hold", { id: flight.id, minutes: byId("hold-minutes").value });
};

byId("swap").onsubmit = (event) => {
  event.preventDefault();
  tryOut("flight/swap", { id: flight.id, other: byId("swap-with").value });
};

byId("advice").onclick = (event) => {
  const { id, other, minutes } = event.target.closest("button")?.dataset ?? {};
  if (other) tryOut("flight/swap", { id, other });
  else if (minutes) tryOut("flight/hold", { id, minutes });
};
