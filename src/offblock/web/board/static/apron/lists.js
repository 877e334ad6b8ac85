// Beside the chart: the totals, the proposed moves, the conflicts, the shortfalls, and what a reader must know.

import { html } from "../shared/dom.js";
import { clock, minuteOf, percent, span, whole } from "../times.js";
import { say } from "../shared/words.js";

/** On a narrow screen the lists stand above the chart, and must not push it far down. */
const NARROW = matchMedia("(max-width: 700px)");
const mostListed = () => (NARROW.matches ? 3 : 6);

/** The names of the folds that the user has opened. They stay open when the plan changes. */
export const unfolded = new Set();

const fold = (name, title, ...content) =>
  html("details", { "data-fold": name, ...(unfolded.has(name) && { open: "" }) }, html("summary", { "data-key": `fold ${name}` }, title), content);

function list(name, title, items) {
  const rest = items.slice(mostListed());
  const more = rest.length > 0 && fold(name, say("apron.more", { count: rest.length }), html("ul", rest));
  return items.length > 0 && html(`section.${name}`, html("h3", title), html("ul", items.slice(0, mostListed())), more);
}

/** Words that show an aircraft on the chart. */
const toStay = (place, id, words) => html("button.link", { "data-show": id, "data-key": `${place} ${id}` }, words);

function changeInWords({ flight, old_stand: old, stand }) {
  if (!stand) return say("apron.change_to_none", { flight, old });
  return old ? say("apron.change", { flight, old, stand }) : say("apron.change_first", { flight, stand });
}

export const conflictInWords = (pair) => say(pair.stand === pair.other_stand ? "apron.conflict" : "apron.conflict_neighbours", pair);

/** The same, with only those proposals, conflicts and faults that concern a found stay. */
export function narrowedTo(found, stands) {
  const concerns = (ids) => ids.some((id) => found.has(id));
  const moveAny = ({ changes }) => concerns(changes.map(({ id }) => id));
  return {
    ...stands,
    isSearched: true,
    proposals: stands.proposals.filter((each) => !each.gives_first_stands && moveAny(each)),
    overtaken: stands.overtaken.filter(moveAny),
    conflicts: stands.conflicts.filter((pair) => concerns([pair.id, pair.other_id])),
    faults: stands.faults.filter(({ ids }) => concerns(ids)),
  };
}

export function totals({ totals: now, totals_if_accepted: then }) {
  const figure = (name, words) => html("div", html("dt", words), html("dd", whole(now[name])), then && html("dd", `→ ${whole(then[name])}`));
  const figures = [
    figure("conflicts", say("apron.total_conflicts")),
    figure("conflict_min", say("apron.total_minutes")),
    Boolean(now.without_stand || then?.without_stand) && figure("without_stand", say("apron.total_without_stand")),
    Boolean(then && then.at_bridge !== now.at_bridge) && figure("at_bridge", say("apron.total_at_bridge")),
  ];
  return [html("dl.figures", figures), then && html("p.note", say("apron.if_accepted"))];
}

/** `offer(name, words)` gives the button that accepts a proposal, if this user may. `refusals` are by name. */
export function proposals(stands, now, offer, refusals) {
  const moves = stands.proposals.filter((each) => !each.gives_first_stands);
  const firstStands = stands.proposals.length - moves.length;
  const cards = moves.map((each) => (refusals.has(each.name) ? overtakenCard(each, refusals.get(each.name)) : card(each, now, offer)));
  if (firstStands) {
    const button = offer("", say("apron.accept_first_stands", { count: firstStands }));
    const byUrgency = stands.proposals.findIndex((each) => each.gives_first_stands);
    const firstCard = html("li.proposal", html("p", say("apron.first_stands", { count: firstStands })), button && html("div.decide", button));
    cards.splice(Math.min(byUrgency, mostListed() - 1), 0, firstCard);
  }
  if (!cards.length && !stands.isSearched) cards.push(html("li.note", say("apron.no_proposals")));
  const overtaken = stands.overtaken.map((each) => overtakenCard(each, each.overtaken));
  return [list("proposals", say("apron.proposals"), cards), overtaken.length > 0 && html("ul", overtaken)];
}

function card({ name, changes, reasons, decide_by: by }, now, offer) {
  const lines = changes.map((change, place) => {
    const chance = change.p_conflict > 0 && ` ${say("apron.chance_then", { chance: percent(change.p_conflict) })}`;
    return html("p", toStay("move", change.id, html("b", changeInWords(change))), html("small", reasons[place], chance));
  });
  const areSeveral = changes.length > 1;
  const isDue = minuteOf(by) <= minuteOf(now);
  return html(
    "li.proposal",
    areSeveral && html("p.note", say("apron.together", { count: changes.length })),
    lines,
    html(
      "div.decide",
      isDue ? html("b.due", say("apron.by_now")) : html("span", say("apron.by", { time: clock(by) })),
      offer(name, say(areSeveral ? "apron.accept_together" : "apron.accept")),
    ),
  );
}

const overtakenCard = ({ changes }, reason) =>
  html("li.proposal.overtaken", changes.map((change) => html("p", html("s", changeInWords(change)))), html("p", html("b", say("apron.overtaken_label")), " · ", reason));

export function troubles({ conflicts, faults }) {
  const conflict = (pair) => html("li", html("b.chance", percent(pair.p_conflict)), toStay(`conflict ${pair.id}`, pair.other_id, conflictInWords(pair)));
  const fault = ({ text, ids }) => html("li", toStay(`fault ${ids[0]}`, ids.at(-1), text));
  return [list("conflicts", say("apron.conflicts"), conflicts.map(conflict)), list("faults", say("apron.faults"), faults.map(fault))];
}

export function shortfalls(vehicles) {
  const item = (each) => html("li", html("b.chance", percent(each.p_short)), say("apron.shortfall", { ...each, span: span(each.start, each.end) }));
  return list("shortfalls", say("apron.shortfalls"), vehicles.shortfalls.map(item));
}

export const notices = (plan) =>
  plan.notices.map(({ lack, remedy }, place) => html("div.notice", html("p", lack), remedy && fold(`notice ${place}`, say("apron.how"), html("p", remedy))));

export function notes({ cautions, disruptions }) {
  const all = [...disruptions, ...cautions];
  return all.length > 0 && fold("notes", say("apron.notes", { count: all.length }), all.map((words) => html("p.note", words)));
}
