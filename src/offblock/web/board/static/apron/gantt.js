// The apron as a Gantt chart: a row for each stand, and a bar for each aircraft on it.

import { html } from "../shared/dom.js";
import { matching } from "../search.js";
import { minuteOf, percent, span } from "../times.js";
import { say } from "../shared/words.js";

/** The name of the row for aircraft that have no stand. */
const NOWHERE = "";

/**
 * The chart's rows, in sections. `choice` has the `id` of the chosen stay, the `stand` that is being tried for it, and
 * the stands that are `free` for it.
 */
export function standRows(stands, axis, { find, attentionFirst, choice, mayMove }) {
  const found = foundStays(stands, find);
  const all = rowsOf(stands, choice);
  const rows = found ? all.filter((row) => isFound(row, found, find) || row.name === choice.stand) : all;
  const draw = (row) => standRow(row, axis, { found, choice, mayMove });
  if (!rows.length) return html("p.nothing", say("apron.find_none"));

  const first = attentionFirst ? needingAttention(rows, stands.proposals) : [];
  const others = rows.filter((row) => !first.includes(row));
  if (!first.length) return others.map(draw);
  return [heading(say("apron.section_attention")), first.map(draw), others.length > 0 && heading(say("apron.section_others")), others.map(draw)];
}

/** The stands with a serious conflict, then those of the moves, and then those with a likely one. The soonest lead. */
function needingAttention(rows, proposals) {
  const soonestFirst = (isMeant) => {
    const hourOf = ({ bars }) => Math.min(...bars.filter(({ stay, kind }) => kind === "stay" && isMeant(stay)).map(({ stay }) => Math.floor(minuteOf(stay.expected_in) / 60)));
    return rows.filter((row) => Number.isFinite(hourOf(row))).sort((one, other) => hourOf(one) - hourOf(other));
  };
  const moves = proposals.filter((each) => !each.gives_first_stands).flatMap(({ changes }) => changes);
  const moved = new Set(moves.flatMap((change) => [change.old_stand, change.stand]));
  return [...new Set([...soonestFirst((stay) => stay.is_serious), ...rows.filter((row) => moved.has(row.name)), ...soonestFirst((stay) => stay.is_likely)])];
}

const heading = (words) => html("h3.section", html("span", words));

/** The ids of the stays that match the search, or null if nothing is typed. */
export function foundStays({ stays }, typed) {
  if (!typed.trim()) return null;
  const searchable = stays.map((stay) => ({ ...stay, inbound: stay.inbound_flight }));
  return new Set(matching(searchable, typed, ["destination"]).map(({ id }) => id));
}

function isFound(row, found, typed) {
  const isNamed = typed.toUpperCase().split(/[,，、]/).some((part) => part.trim() && row.name.toUpperCase().startsWith(part.trim()));
  return isNamed || row.bars.some(({ stay }) => found.has(stay.id));
}

/** Each stand with its bars: of the aircraft that have it, that are proposed for it, and that is being tried on it. */
function rowsOf({ apron, stays, proposals }, choice) {
  const rows = new Map(apron.map((stand) => [stand.name, { ...stand, bars: [] }]));
  const hasBridges = apron.some((stand) => stand.contact);
  for (const row of rows.values()) row.isRemote = hasBridges && row.contact === false;
  const add = (name, stay, kind) => {
    if (!rows.has(name)) rows.set(name, { name, closures: [], bars: [] });
    rows.get(name).bars.push({ stay, kind });
  };
  const proposed = new Map(proposals.flatMap(({ changes }) => changes.map(({ id, stand }) => [id, stand])));
  for (const stay of stays) {
    if (stay.stand || !proposed.get(stay.id)) add(stay.stand ?? NOWHERE, stay, "stay");
    if (stay.id === choice.id && choice.stand) add(choice.stand, stay, "tried");
    else if (proposed.get(stay.id)) add(proposed.get(stay.id), stay, "proposed");
  }
  return [...rows.values()];
}

function standRow(row, axis, look) {
  const { choice } = look;
  const lanes = inLanes(row.bars);
  const name = html("div.name", html("b", row.name || say("apron.no_stand")), row.isRemote && html("small", say("apron.remote")));
  const bars = lanes.map((bars) => html("div.lane", bars.map((bar) => barOf(bar, row, axis, look))));
  const closures = row.closures.map(({ from, until }) =>
    axis.place(html("span.closed", say("apron.closed")), from ? minuteOf(from) : axis.first, until ? minuteOf(until) : axis.last),
  );
  const kind = row.name === choice.stand ? "tried" : choice.free?.includes(row.name) ? "free" : "";
  return html(`div.row.${kind}`, { "data-stand": row.name }, name, html("div.track", closures, bars));
}

/** Bars that overlap lie in lanes of their own, so that neither hides the other. */
function inLanes(bars) {
  const lanes = [[]];
  for (const bar of bars.toSorted((one, other) => minuteOf(one.stay.expected_in) - minuteOf(other.stay.expected_in))) {
    const isFree = (lane) => !lane.length || minuteOf(lane.at(-1).stay.expected_off) <= minuteOf(bar.stay.expected_in);
    if (!lanes.some(isFree)) lanes.push([]);
    lanes.find(isFree).push(bar);
  }
  return lanes;
}

function barOf({ stay, kind }, row, axis, { found, choice, mayMove }) {
  const words = describe(stay, kind, row.name || "–");
  const classes = [
    kind,
    kind === "stay" && (stay.is_serious ? "serious" : stay.is_likely && "doubtful"),
    stay.on_ground && "here",
    stay.id === choice.id && "chosen",
    found && !found.has(stay.id) && "dimmed",
  ];
  const attributes = { role: "button", tabindex: -1, title: words, "aria-label": words, draggable: mayMove, "data-stay": stay.id, "data-key": `${kind} ${stay.id}` };
  const chance = kind === "stay" && stay.is_likely && html("span", percent(stay.p_conflict));
  const bar = html(["div.bar", ...classes.filter(Boolean)].join("."), attributes, html("span", stay.flight), chance);
  return [
    axis.place(html("span.reach"), minuteOf(stay.earliest_in), minuteOf(stay.latest_off)),
    axis.place(bar, minuteOf(stay.expected_in), minuteOf(stay.expected_off)),
  ];
}

function describe(stay, kind, stand) {
  const names = { flight: stay.flight, stand, span: span(stay.expected_in, stay.expected_off) };
  if (kind !== "stay") return say("apron.bar_proposed", names);
  const chance = stay.p_conflict !== null && say("apron.bar_chance", { chance: percent(stay.p_conflict) });
  return [say("apron.bar", names), chance].filter(Boolean).join("\n");
}
