// One plan's actions, its risks, and what its reader should know.

import { flightLink, nameOf, routeOf } from "../flights.js";
import { cells, html, section, table } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { clock, clockNodes, signed } from "../times.js";
import { chanceText } from "./cards.js";

const COLUMNS = ["decide_by", "action", "flight", "leaves", "aircraft", "reason"];

export function actionSection(plan, choices, { isUndecided, mayChoose }) {
  if (!plan.actions.length) return section("to-decide", say("desk.nothing_to_decide"), null, say("desk.nothing_to_decide_note"));
  const stances = new Map(choices.map(({ key, stance }) => [key, stance]));
  const headings = [...COLUMNS.map((name) => say(`desk.column_${name}`)), ...(mayChoose ? [html("span.unseen", say("desk.column_choice"))] : [])];
  const answers = plan.actions.filter((action) => action.answers_disruptions);
  const others = plan.actions.filter((action) => !action.answers_disruptions);
  const isSplit = answers.length > 0 && others.length > 0;
  const group = (name, actions) =>
    actions.length > 0 &&
    html(
      "div",
      html("h4", say(`desk.group_${name}`, { count: actions.length }), isUndecided && isSplit && urgentCount(actions)),
      table(headings, actions.map((action) => actionRow(action, stances.get(action.key), mayChoose))),
    );
  const title = [say("desk.actions", { name: plan.name, count: plan.actions.length }), isUndecided && urgentCount(plan.actions)];
  return section("to-decide", title, [group("disruptions", answers), group("rest", others)]);
}

function urgentCount(actions) {
  const count = actions.filter((action) => action.is_urgent).length;
  return count > 0 && html("span.urgent", ` ▲ ${say("desk.urgent", { count })}`);
}

function actionRow(action, stance, mayChoose) {
  const kind = action.action === "keep" ? "reserve" : action.action;
  const reserve = action.reserve && html("b", say("desk.reserve_takes_over", { crew: action.reserve }), " ");
  return html(
    `tr.${kind}.${stance ?? ""}`,
    html("td.decide-by", action.decide_by && html("span.phone", `${say("desk.column_decide_by")} `), decideBy(action)),
    html("td.kind", html("span.mark", say(`desk.action_${kind}`)), stance && !mayChoose && html("span.tag", say(`desk.is_${stance}`))),
    html("td.which", action.id ? flightLink(action) : html("b", nameOf(action)), " ", routeOf(action)),
    html("td.leaves", leaves(action)),
    html("td.aircraft", aircraft(action)),
    html("td.why", reserve, action.reason),
    mayChoose && html("td.choice", kind !== "reserve" && ["lock", "reject"].map((each) => choiceButton(action, each, stance === each))),
  );
}

const decideBy = ({ decide_by: time, is_urgent: isUrgent }) => (isUrgent ? html("span.urgent", "▲ ", clockNodes(time)) : clockNodes(time));

function leaves({ action, sobt, new_sobt: time, delay_min: minutes }) {
  if (action === "cancel") return html("s", clockNodes(sobt));
  return minutes ? [clockNodes(sobt), " → ", html("b", clockNodes(time)), html("span.delay", signed(minutes))] : clockNodes(time);
}

function aircraft({ action, registration, new_registration: other, needs_type_check: needsCheck }) {
  if (action !== "swap") return registration;
  return [registration && `${registration} → `, html("b", other), needsCheck && html("span.tag.check", `▲ ${say("desk.check_type")}`)];
}

/** Pressing it again undoes the choice. */
function choiceButton(action, stance, isChosen) {
  const attributes = { "data-command": isChosen ? "undo" : stance, "data-action": action.key, "data-key": `${stance} ${action.key}` };
  return html("button", { ...attributes, "aria-pressed": isChosen }, say(isChosen ? `desk.is_${stance}` : `desk.${stance}`), html("span.unseen", ` ${nameOf(action)}`));
}

export function furtherSections({ risks, late_anyway: late, cautions }) {
  const riskRow = (risk) => html("tr", cells(`${risk.words} · ${risk.subject}`, clock(risk.time), risk.flight, html("b", chanceText(risk.p_broken))));
  const riskHeadings = ["limit", "time", "at_risk", "chance"].map((name) => say(`desk.column_${name}`));
  const lateItem = (flight) => html("li", flightLink(flight), ` ${routeOf(flight)} `, leaves(flight), " ", html("small", flight.reason));
  return [
    risks.length > 0 && section("risks", say("desk.risks"), table(riskHeadings, risks.map(riskRow))),
    cautions.length > 0 && section("cautions", say("desk.cautions"), html("ul", cautions.map((words) => html("li", words)))),
    late.length > 0 &&
      html("details.late-anyway", html("summary", say("desk.late_anyway", { count: late.length })), html("p.note", say("desk.late_anyway_note")), html("ul", late.map(lateItem))),
  ];
}
