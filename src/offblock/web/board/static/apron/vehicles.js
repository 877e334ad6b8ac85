// The need for each kind of vehicle against its roster, on the chart's time axis.

import { html } from "../shared/dom.js";
import { clock, minuteOf, percent } from "../times.js";
import { say } from "../shared/words.js";

const QUARTER_MIN = 15;
/** So many rows stay in view at the foot of the chart. Any others come after the last stand. */
const MOST_PINNED = 4;

/** The rows that stay in view, with those first that have a shortfall, and the others. */
export function vehicleRows(vehicles, axis) {
  if (!vehicles) return { pinned: [], others: [] };
  const shortfallsOf = ({ name }) => vehicles.shortfalls.filter(({ resource }) => resource === name);
  const shortFirst = vehicles.resources.toSorted((one, other) => Boolean(shortfallsOf(other).length) - Boolean(shortfallsOf(one).length));
  const rows = shortFirst.map((resource) => vehicleRow(resource, shortfallsOf(resource), axis));
  const heading = html("h3.section", html("span", say("apron.vehicles", { level: percent(vehicles.level) })));
  return { pinned: [heading, rows.slice(0, MOST_PINNED)], others: rows.slice(MOST_PINNED) };
}

function vehicleRow({ name, most, quarters }, shortfalls, axis) {
  const top = Math.max(1, most, ...quarters.map((quarter) => quarter.on_duty ?? 0));
  const label = html("div.name", html("b", { title: name }, name), html("small", say("apron.most", { count: most })));
  const columns = quarters.map((quarter) => quarterColumn(name, quarter, top, axis));
  const marks = shortfalls.map(({ start, end, p_short: chance }) =>
    axis.place(html("span.shortfall", html("b", percent(chance))), minuteOf(start), minuteOf(end)),
  );
  return html("div.row.vehicle", { "data-resource": name }, label, html("div.track", columns, marks));
}

function quarterColumn(resource, quarter, top, axis) {
  const level = (kind, count) => {
    const element = html(`span.${kind}`);
    element.style.height = `${(100 * count) / top}%`;
    return element;
  };
  const hasRoster = quarter.on_duty !== null;
  const title = [
    say("apron.quarter", { ...quarter, resource, time: clock(quarter.start) }),
    hasRoster && say("apron.quarter_roster", { on_duty: quarter.on_duty, chance: percent(quarter.p_short) }),
  ];
  const column = html(
    `span.quarter.${quarter.short ? "short" : ""}`,
    { title: title.filter(Boolean).join("\n") },
    level("enough", quarter.to_cover),
    level("likely", quarter.need_q50),
    hasRoster && level("on-duty", quarter.on_duty),
  );
  return axis.place(column, minuteOf(quarter.start), minuteOf(quarter.start) + QUARTER_MIN);
}
