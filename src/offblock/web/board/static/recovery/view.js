// The Recovery view: one carrier's plans side by side, and the chosen one in full.

import { adjust } from "../address.js";
import { askToTakeBack } from "../decisions/actions.js";
import { downloadsOf } from "../decisions/lines.js";
import { signed, user } from "../session.js";
import { byId, fill, html } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { calendar, clock } from "../times.js";
import { planCards } from "./cards.js";
import { actionSection, furtherSections } from "./details.js";
import { DeskFeed } from "./feed.js";
import { lineSection } from "./lines.js";

const PARTS = ["notices", "cards", "verdict", "deciding", "actions", "lines", "further"];
const parts = Object.fromEntries(PARTS.map((name) => [name, html(`div.${name}-part`)]));
byId("recovery").append(...Object.values(parts));

let desk = null;
/** What the parts that are slow to draw were last drawn from. */
let drawn = "";

export const view = {
  name: "recovery",
  subject: "carrier",
  titleCode: "desk.view",
  keyCode: "desk.key",
  open: (carrier, changed) => new DeskFeed(carrier, changed),
  show,
};

function show(feed, chosen) {
  desk = feed;
  const status = feed.heading;
  if (chosen.plan && status && user.may_edit) askAtOnce();
  const offer = status?.offer && feed.offer?.id === status.offer.id ? feed.offer : null;
  fill(byId("groups"), status && title(status, offer, chosen.utc));
  fill(parts.notices, status && notices(status, offer));
  fill(parts.cards, offer && planCards(offer, status.offer, feed.selected));
  fill(parts.verdict, offer && verdict(offer.plans[feed.selected], status.offer.plans[feed.selected]));
  fill(parts.deciding, status && (offer ? deciding(status, offer) : asking(status, say("desk.ask"), true)));
  parts.deciding.classList.toggle("alone", !offer);
  byId("recovery").classList.toggle("outdated", Boolean(status?.search));

  const isUndecided = Boolean(offer) && status.offer.accepted_plan === null;
  const mayChoose = isUndecided && user.may_edit;
  const source = JSON.stringify([offer?.id, feed.selected, status?.choices, isUndecided, mayChoose, calendar(), innerWidth]);
  if (source === drawn) return;
  drawn = source;
  const plan = offer?.plans[feed.selected];
  fill(parts.actions, plan && actionSection(plan, status.choices, { isUndecided, mayChoose }));
  fill(parts.lines, plan && lineSection(plan, offer.as_of, parts.lines.clientWidth));
  fill(parts.further, plan && furtherSections(plan));
}

/** The address asks for plans. Dropping that from it draws the page again, so it waits until this drawing is done. */
let isAboutToAsk = false;
function askAtOnce() {
  if (isAboutToAsk) return;
  isAboutToAsk = true;
  queueMicrotask(() => {
    adjust({ plan: "" });
    isAboutToAsk = false;
    COMMANDS.ask();
  });
}

const button = (command, words, { isMain = false, key = "" } = {}) =>
  html(`button.${isMain ? "main" : ""}`, { "data-command": command, "data-action": key, "data-key": `${command} ${key}` }, words);

const title = (status, offer, utc) => [
  html("b", offer ? say("desk.plans_as_of", { time: clock(offer.as_of) }) : say("desk.title")),
  html("small", utc ? "UTC" : say("times_of", status)),
];

const asking = (status, words, isMain) => (status.search ? progress(status.search) : user.may_edit && button("ask", words, { isMain }));

const progress = ({ stage, share }) =>
  html("label.progress", html("progress", share === null ? {} : { value: share }), html("span", { role: "status" }, say(`desk.stage_${stage}`)));

function notices(status, offer) {
  const undo = ({ key }) => user.may_edit && button("undo", say("desk.undo"), { key });
  const acceptedLine = ({ id, at, author, words, downloads }) =>
    html(
      "p.accepted",
      html("span", html("b", `✓ ${say("desk.accepted_by", { author, time: clock(at) })} `), words),
      downloadsOf({ id, downloads }),
      user.may_edit && button("take_back", say("decisions.take_back"), { key: id }),
    );
  return [
    [status.failure, !offer && desk.refusal].filter(Boolean).map((words) => html("p.fault", { role: "alert" }, words)),
    status.accepted.map(acceptedLine),
    offer?.lapsed.map((words) => html("p.caution", words)),
    status.choices.length > 0 && html("ul.choices", status.choices.map((choice) => html("li", html("span", choice.words), undo(choice)))),
    !status.offer && !status.search && html("p.hint", say(user.may_edit ? "desk.no_plans" : "desk.no_plans_for_reader")),
  ];
}

/** What must be read before the plan is accepted. */
function verdict(plan, { overtaken_by: causes }) {
  const warning = (heading, items) => html("div.warning", { role: "alert" }, html("b", `▲ ${heading}`), html("ul", items.map((words) => html("li", words))));
  const cautions = [...(plan.type_checks ? [say("desk.type_checks", { count: plan.type_checks })] : []), ...plan.warnings];
  return [
    plan.why_dearer && html("p", plan.why_dearer),
    causes.length > 0 && warning(say("desk.is_overtaken"), causes),
    plan.broken.length > 0 && warning(say("desk.breaks_rules", { count: plan.broken.length }), plan.broken),
    cautions.map((words) => html("p.caution", `▲ ${words}`)),
  ];
}

/** Accepting, asking again and downloading. These stay in view above a long list of actions. */
function deciding(status, offer) {
  const plan = offer.plans[desk.selected];
  const { overtaken_by: causes, goes_against_a_choice: isAgainstChoice, decide_by: decideBy } = status.offer.plans[desk.selected];
  const isOvertaken = causes.length > 0;
  const isOpen = status.offer.accepted_plan === null && !isOvertaken && !isAgainstChoice && !status.search && plan.actions.length > 0;
  const accept = desk.isBusy ? say("desk.wait") : say(plan.broken.length ? "desk.accept_broken" : "desk.accept", plan);
  const download = (kind) => html("a.download", { href: desk.addressOfDownload(kind), download: "", "data-key": kind }, say(`desk.download_${kind}`));
  return [
    isOpen && user.may_edit && button("accept", accept, { isMain: true }),
    isOpen && decideBy && html("b", say("desk.decide_by", { time: clock(decideBy) })),
    asking(status, say("desk.ask_again"), !isOpen && (isOvertaken || status.choices_changed)),
    !isOvertaken && isAgainstChoice && !status.search && html("span.caution", say("desk.ask_to_keep_choices")),
    desk.selected !== status.offer.accepted_plan && html("span.downloads", ["workbook", "rebookings", "messages"].map(download)),
    !isOvertaken && desk.refusal && html("p.fault", { role: "alert" }, desk.refusal),
  ];
}

async function sendSigned(path, body) {
  const feed = desk;
  const content = await signed({ offer: feed.offer.id, ...body });
  if (content) await feed.send("POST", path, content);
}

const COMMANDS = {
  ask: () => desk.send("POST", "search", desk.offer ? { offer: desk.offer.id, plan: desk.selected } : {}),
  lock: (key) => sendSigned("choices", { key, stance: "lock" }),
  reject: (key) => sendSigned("choices", { key, stance: "reject" }),
  undo: (key) => desk.send("DELETE", "choices", null, { key }),
  accept: () => desk.isBusy || sendSigned("accept", { plan: desk.selected }),
  take_back: (id) => askToTakeBack(desk.heading.accepted.find((each) => each.id === id), () => desk.refresh()),
};

byId("recovery").onclick = (event) => {
  const { command, action, plan } = event.target.closest("[data-command], [data-plan]")?.dataset ?? {};
  // The second click of a double click may land on a button that has just taken the first one's place.
  if (command && event.detail < 2) COMMANDS[command](action);
  if (plan) desk.select(Number(plan));
};
