// The Stands view: it follows one airport's plan, and joins the chart, the lists and the editor's moves.

import { Axis } from "./axis.js";
import { Choice, focusPanel, showChoice, standList, stayPanel } from "./choice.js";
import { Deciding } from "./deciding.js";
import { byId, fill, html } from "../shared/dom.js";
import { foundStays, standRows } from "./gantt.js";
import { barAfterKey } from "./keys.js";
import * as lists from "./lists.js";
import { PolledFeed } from "../service.js";
import { user } from "../session.js";
import { calendar, clock } from "../times.js";
import { vehicleRows } from "./vehicles.js";
import { say } from "../shared/words.js";

const EVERY_MS = 2000;
/** While the user waits for a first plan, or for the one after a decision, it is asked for this often. */
const SOON_MS = 300;
const IN_TABLE_ORDER = "table_order";

const parts = Object.fromEntries(["axis", "stands", "other-vehicles", "vehicles", "lists"].map((name) => [name, html(`div.${name}`)]));
const outcome = html("div.outcome", { role: "status", tabindex: -1 });
const sheet = html("div.sheet-of-stands", parts.axis, parts.stands, parts["other-vehicles"], parts.vehicles);
const chart = html("div.gantt", { tabindex: 0, role: "group", "aria-label": say("apron.chart") }, sheet);
const side = html("aside", html("div.pinned-part", stayPanel, outcome), parts.lists);

/** One airport's plan, with what the user has chosen and decided on it. The service sends each plan only once. */
class ApronFeed extends PolledFeed {
  plan = null;
  #query;
  #isAwaited = true;
  #soon;

  constructor(airport, changed) {
    const query = { airport, have: "" };
    super("apron", query, () => this.#take(changed), EVERY_MS);
    this.#query = query;
    this.choice = new Choice(airport, draw);
    this.deciding = new Deciding(airport, draw);
  }

  get edition() {
    return this.#query.have;
  }

  awaitPlan() {
    this.#isAwaited = true;
    this.refresh();
  }

  #take(changed) {
    const { plan, edition, updating } = this.heading ?? {};
    if (plan && edition !== this.edition) {
      this.plan = plan;
      this.#query.have = edition;
      this.#isAwaited = false;
      this.deciding.planChanged();
      this.choice.renew();
    }
    clearTimeout(this.#soon);
    if (this.#isAwaited && updating && !this.fault) this.#soon = setTimeout(() => this.refresh(), SOON_MS);
    changed();
  }
}

/** What was last given to `show`, and all on which the chart depended when it was last drawn. */
let feed = null;
let chosen = null;
let chartDrawnFor = "";

function show(latestFeed, latestChoices) {
  [feed, chosen] = [latestFeed, latestChoices];
  fill(byId("stands"), feed.heading && [chart, side]);
  draw();
}

function draw() {
  if (!feed?.heading || byId("stands").hidden) return;
  const { plan, heading, choice, deciding } = feed;
  const attentionFirst = !chosen.show.includes(IN_TABLE_ORDER);
  const order = html("button", { "data-group": IN_TABLE_ORDER, "data-key": "order", "aria-pressed": attentionFirst }, say("apron.attention_first"));
  fill(byId("groups"), plan?.stands && order, html("small.plan-state", stateOf(plan, heading)));
  chart.hidden = !plan?.stands && !plan?.vehicles;
  if (!chart.hidden) drawChart(plan, { find: chosen.find, attentionFirst, choice, mayMove: user.may_edit });
  showChoice(choice, plan, { mayMove: user.may_edit, isBusy: deciding.isBusy });
  fill(outcome, deciding.outcome());
  fill(parts.lists, heading.fault && html("p.fault", heading.fault), plan && listsOf(plan));
}

function stateOf(plan, { updating, fault }) {
  if (!plan) return !fault && say("apron.planning");
  return [say("apron.planned_at", { time: clock(plan.as_of) }), updating && say("apron.updating")].filter(Boolean).join(" · ");
}

function drawChart(plan, look) {
  const axis = new Axis(plan);
  axis.mark(sheet, feed.heading.as_of);
  const drawnFor = JSON.stringify([feed.edition, calendar(), look]);
  if (drawnFor === chartDrawnFor) return;
  chartDrawnFor = drawnFor;
  const vehicles = vehicleRows(plan.vehicles, axis);
  fill(parts.axis, axis.labels());
  fill(parts.stands, plan.stands && standRows(plan.stands, axis, look));
  fill(parts.vehicles, vehicles.pinned);
  fill(parts["other-vehicles"], vehicles.others);
}

function listsOf(plan) {
  const found = plan.stands && foundStays(plan.stands, chosen.find);
  const stands = found ? lists.narrowedTo(found, plan.stands) : plan.stands;
  const { isBusy, accepted, refusals } = feed.deciding;
  const offer = (name, words) => user.may_edit && html("button.accept", { "data-accept": name, "data-key": `accept ${name}`, "aria-disabled": isBusy }, words);
  const open = stands && { ...stands, proposals: stands.proposals.filter(({ name }) => !accepted.has(name)) };
  return [
    stands && !found && lists.totals(stands),
    stands && plan.has_table && lists.proposals(open, feed.heading.as_of, offer, refusals),
    stands && lists.troubles(stands),
    plan.vehicles && !found && lists.shortfalls(plan.vehicles),
    lists.notices(plan),
    lists.notes(plan),
  ];
}

const barOf = (id) => chart.querySelector(`[data-stay="${CSS.escape(id)}"]`);

function choose(id) {
  feed.choice.choose(id);
  barOf(id)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  focusPanel();
}

function closeChoice() {
  const { id } = feed.choice;
  feed.choice.choose(null);
  if (id) barOf(id)?.focus({ preventScroll: true });
}

function tryRow(target) {
  const { choice, plan } = feed;
  const name = target.closest("[data-stand]")?.dataset.stand;
  const stay = plan.stands?.stays.find(({ id }) => id === choice.id);
  if (user.may_edit && stay && name !== stay.stand && plan.stands.apron.some((stand) => stand.name === name)) choice.tryStand(name);
}

/** The view may have been left by the time that the answer comes. */
async function decide(send) {
  const decidedOn = feed;
  await send(decidedOn.deciding, decidedOn.choice);
  decidedOn.awaitPlan();
  if (document.activeElement === document.body) outcome.focus({ preventScroll: true });
}

/** The empty name means all the first stands. */
function accept(name) {
  const proposals = feed.plan.stands.proposals.filter((each) => (name ? each.name === name : each.gives_first_stands));
  decide((deciding) => deciding.accept(proposals));
}

const ACTIONS = {
  close: closeChoice,
  dismiss: () => feed.deciding.dismiss(),
  move: () => decide(async (deciding, choice) => ((await deciding.moveByHand(choice.trial)) ? choice.choose(null) : choice.renew())),
  "take-back": () => decide((deciding) => deciding.takeBack()),
};

side.onclick = (event) => {
  const pressed = event.target.closest("button")?.dataset ?? {};
  // After the first click of a double one, the next proposal may lie under the pointer.
  if (event.detail > 1) return;
  if (pressed.show) choose(pressed.show);
  else if ("accept" in pressed) accept(pressed.accept);
  else ACTIONS[pressed.action]?.();
};
side.addEventListener("toggle", ({ target }) => lists.unfolded[target.open ? "add" : "delete"](target.dataset.fold), true);
standList.onchange = () => {
  feed.choice.tryStand(standList.value);
  chart.querySelector(".bar.tried")?.scrollIntoView({ block: "nearest", inline: "nearest" });
};

chart.onclick = ({ target }) => {
  const id = target.closest("[data-stay]")?.dataset.stay;
  if (!id) tryRow(target);
  else if (id !== feed.choice.id) choose(id);
};
chart.onkeydown = (event) => {
  const { stay } = event.target.dataset;
  if (event.key.startsWith("Arrow")) barAfterKey(chart, event.key)?.focus();
  else if (stay && ["Enter", " "].includes(event.key)) choose(stay);
  else return;
  event.preventDefault();
};
byId("stands").onkeydown = (event) => {
  if (event.key === "Escape") closeChoice();
};

const DRAGGED = "application/x-offblock-stay";
chart.ondragstart = (event) => event.dataTransfer.setData(DRAGGED, event.target.dataset?.stay ?? "");
chart.ondragover = (event) => {
  if (event.dataTransfer.types.includes(DRAGGED) && event.target.closest("[data-stand]")) event.preventDefault();
};
chart.ondrop = (event) => {
  event.preventDefault();
  feed.choice.choose(event.dataTransfer.getData(DRAGGED));
  tryRow(event.target);
};

export const view = {
  name: "stands",
  subject: "airport",
  titleCode: "apron.view",
  keyCode: "apron.key",
  searches: true,
  open: (airport, changed) => new ApronFeed(airport, changed),
  show,
};
