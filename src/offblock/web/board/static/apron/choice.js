// The aircraft that the user has chosen: its times, and its move by hand, which the service checks at once.

import { fill, html } from "../shared/dom.js";
import { conflictInWords } from "./lists.js";
import { get } from "../shared/request.js";
import { clock, percent } from "../times.js";
import { say } from "../shared/words.js";

/** What is chosen on one airport's chart. `changed` is called whenever any of it changes. */
export class Choice {
  /** The stay's id, and the stands that are free for it. */
  id = null;
  free = null;
  /** The stand that is being tried, and what the check said, or why there is none. */
  stand = null;
  trial = null;
  fault = null;
  #airport;
  #changed;
  #asked = 0;

  constructor(airport, changed) {
    this.#airport = airport;
    this.#changed = changed;
  }

  choose(id) {
    Object.assign(this, { id, free: null, stand: null, trial: null, fault: null });
    this.renew();
  }

  tryStand(stand) {
    Object.assign(this, { stand: stand || null, trial: null, fault: null });
    this.renew();
  }

  /** Ask again, as when there is a new plan. The last answer stays until the next has come. */
  async renew() {
    const turn = ++this.#asked;
    this.#changed();
    if (!this.id) return;
    const query = { airport: this.#airport, id: this.id };
    const asked = [get("apron/free", query), this.stand && get("apron/check", { ...query, stand: this.stand })];
    const answer = await Promise.all(asked).then(
      ([{ stands }, trial]) => ({ free: stands, trial, fault: null }),
      (error) => ({ trial: null, fault: error.message }),
    );
    if (turn !== this.#asked) return;
    Object.assign(this, answer);
    this.#changed();
  }
}

const parts = {
  title: html("h2", { id: "stay-title" }),
  facts: html("div"),
  select: html("select", { id: "stay-stand" }),
  verdict: html("div.verdict", { "aria-live": "polite" }),
};
const closing = html("button", { "data-action": "close" }, say("close"));
const moving = html("div.moving", html("label", say("apron.move_to"), parts.select), parts.verdict);

export const stayPanel = html("section.chosen-stay", { "aria-labelledby": "stay-title", hidden: "" }, html("header", parts.title, closing), parts.facts, moving);
export const standList = parts.select;
export const focusPanel = () => (moving.hidden ? closing : standList).focus({ preventScroll: true });

export function showChoice(choice, plan, { mayMove, isBusy }) {
  const stay = plan?.stands?.stays.find(({ id }) => id === choice.id);
  stayPanel.hidden = !stay;
  moving.hidden = !mayMove;
  if (!stay) return;
  fill(parts.title, stay.flight, html("small", [stay.aircraft_type, stay.registration].filter(Boolean).join(" · ")));
  fill(parts.facts, facts(stay), stay.locked && html("p.note", say("apron.kept")));
  fill(standList, options(stay, plan.stands.apron, choice.free));
  if (standList.value !== (choice.stand ?? "")) standList.value = choice.stand ?? "";
  fill(parts.verdict, choice.stand && verdict(choice, stay, plan.has_table, isBusy));
}

function facts(stay) {
  const fact = (title, value, ...notes) => [html("dt", title), html("dd", html("b", value), notes.map((note) => note && html("small", note)))];
  const from = stay.inbound_flight && say("apron.from_origin", { flight: stay.inbound_flight, origin: stay.inbound_origin ?? "?" });
  const to = stay.destination ? say("apron.to_destination", stay) : !stay.number && say("apron.no_departure");
  return html(
    "dl",
    fact(say("apron.stand"), stay.stand ?? say("apron.no_stand")),
    stay.on_ground
      ? fact(say("apron.arrival"), say("apron.on_stand_since"), from)
      : fact(say("apron.arrival"), clock(stay.expected_in), say("apron.earliest", { time: clock(stay.earliest_in) }), from),
    fact(say("apron.departure"), clock(stay.expected_off), say("apron.latest", { time: clock(stay.latest_off) }), to),
    stay.p_conflict !== null && fact(say("apron.chance"), percent(stay.p_conflict)),
  );
}

function options(stay, apron, free) {
  const others = apron.map(({ name }) => name).filter((name) => name !== stay.stand);
  const option = (name) => html("option", { value: name }, name);
  const group = (label, names) => names.length > 0 && html("optgroup", { label }, names.map(option));
  const empty = html("option", { value: "" }, say("apron.choose_stand"));
  if (!free) return [empty, others.map(option)];
  return [
    empty,
    group(say("apron.free_stands"), others.filter((name) => free.includes(name))),
    group(say("apron.other_stands"), others.filter((name) => !free.includes(name))),
  ];
}

function verdict({ stand, trial, fault }, stay, hasTable, isBusy) {
  if (!trial) return fault ? html("p.fault", fault) : html("p.note", say("apron.checking"));
  const { change, faults, conflicts } = trial;
  const now = stay.p_conflict !== null && html("small", say("apron.chance_here", { chance: percent(stay.p_conflict) }));
  const confirming = { "data-action": "move", "data-key": "move", "aria-disabled": isBusy };
  return [
    faults.map(({ text }) => html("p.fault", text)),
    !hasTable ? html("p", say("apron.fit_unknown")) : !faults.length && html("p", say("apron.no_rule_broken")),
    change.on_ground && change.old_stand && html("p", say("apron.needs_tow")),
    html("p", html("b", say("apron.chance_there", { stand, chance: percent(change.p_conflict) })), " ", now),
    html("ul", conflicts.map((pair) => html("li", html("b.chance", percent(pair.p_conflict)), conflictInWords(pair)))),
    html(faults.length ? "button.despite" : "button.accept", confirming, say(faults.length ? "apron.confirm_despite" : "apron.confirm", { stand })),
  ];
}
