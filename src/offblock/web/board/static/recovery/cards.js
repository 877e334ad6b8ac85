// The plans side by side.

import { linear } from "../chart.js";
import { html, svg } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { percent, whole } from "../times.js";

const COUNTS = ["cancelled", "swapped", "ferries", "delayed", "delay_min", "rebooked", "stranded"];
const LIKELY = 0.5;

/** `standing` is the status of the offer. A count that is zero in every plan is left out, unless it is always asked for. */
export function planCards(offer, standing, selected) {
  const counts = COUNTS.filter((name) => ["cancelled", "delay_min", "stranded"].includes(name) || offer.plans.some((plan) => plan[name]));
  const costs = offer.plans.flatMap((plan) => [plan.cost_q10, plan.cost_q90, plan.expected_cost]);
  const x = linear(Math.min(...costs), Math.max(...costs), 2, 98);
  return offer.plans.map((plan, place) =>
    html(
      `article.plan.${place === selected ? "selected" : ""}`,
      { "data-plan": place },
      html("h3", html("button", { "aria-pressed": place === selected, "data-key": `plan ${place}`, title: plan.about }, plan.name), badge(plan, standing, place)),
      html("p.cost", html("b", whole(plan.expected_cost)), html("small", ` ${offer.currency}`), saving(plan)),
      html("div.spread", rangeBar(plan, x), html("small", say("eight_in_ten", { range: `${whole(plan.cost_q10)}–${whole(plan.cost_q90)}` }))),
      html(
        "dl",
        counts.map((name) => figure(name, say(`desk.figure_${name}`), whole(plan[name]))),
        Object.entries(offer.limits).map(([kind, words]) => chance(kind, words, plan.highest_chances[kind] ?? 0)),
        offer.plans.some((each) => each.broken_rules) && figure("broken_rules", say("desk.figure_broken_rules"), plan.broken_rules, plan.broken_rules > 0),
      ),
    ),
  );
}

function badge(plan, { accepted_plan: accepted, plans }, place) {
  if (accepted !== null) return accepted === place && html("span.tag.good", say("desk.badge_accepted"));
  if (plans[place].overtaken_by.length) return html("span.tag.bad", say("desk.badge_overtaken"));
  return plan.is_best && html("span.tag.good", say("desk.badge_best"));
}

const saving = (plan) =>
  "saving" in plan && html(`span.saving.${plan.saving < 0 ? "bad" : "good"}`, say(plan.saving < 0 ? "desk.costs_more" : "desk.saves", { amount: whole(Math.abs(plan.saving)) }));

const figure = (name, words, value, isBad) => html(`div.${name}.${isBad ? "bad" : ""}`, html("dt", words), html("dd", value));

const chance = (kind, words, share) => figure(kind, words, chanceText(share), share >= LIKELY);

/** A chance that any scenario shows is never written as none. */
export const chanceText = (share) => (share > 0 && percent(share) === "0%" ? "<1%" : percent(share));

/** All plans share one scale. The bar is the 80% range, and the mark is the expected cost. */
const rangeBar = (plan, x) =>
  svg(
    "svg",
    { viewBox: "0 0 100 6", preserveAspectRatio: "none", "aria-hidden": true },
    svg("rect.scale", { x: 0, width: 100, y: 2.6, height: 0.8 }),
    svg("rect.range", { x: x(plan.cost_q10), width: x(plan.cost_q90) - x(plan.cost_q10), y: 1, height: 4 }),
    svg("rect.mean", { x: x(plan.expected_cost) - 0.4, width: 0.8, y: 0, height: 6 }),
  );
