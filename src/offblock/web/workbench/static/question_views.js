// The menu, and the list of questions.

import { html } from "./shared/dom.js";
import { acting, banner, icon, isUnfinished, jobStatus, say } from "./parts.js";
import { GROUPS, jobFor, lacksOf } from "./questions.js";

/** The board opens in a tab of its own, unless there is only an explanation to show. */
function linkTo(app, question) {
  const opensBoard = question === "board" && app.isReady && !lacksOf(app, question);
  return { href: `#${question}`, ...(opensBoard && acting("openBoard")) };
}

function mark(app, question) {
  const job = jobFor(app, question);
  if (job?.has_result) return html("span.mark", { role: "img", "aria-label": say(question === "board" ? "board_running" : "state_done") }, icon("done"));
  return isUnfinished(job) && html("span.spinner", { role: "img", "aria-label": say("stage_answering") });
}

/** Each question has a short name here, so that all fit on a laptop's screen. */
export function menu(app) {
  const current = (view) => view === app.view && { "aria-current": "page" };
  const named = (question) => ({ title: say(`question_${question}`), "aria-label": `${say(`menu_${question}`)}: ${say(`question_${question}`)}` });
  const entry = (question) =>
    html(
      app.isReady && !lacksOf(app, question) ? "a.question" : "a.question.dim",
      { ...linkTo(app, question), ...current(question), ...named(question) },
      icon(question),
      html("span", say(`menu_${question}`)),
      mark(app, question),
    );
  const group = ([name, questions]) => html("section", html("h2", say(`group_${name}`)), questions.map(entry));
  return html(
    "nav",
    html("a", { href: "#data", ...current("data") }, icon("data"), html("span", say("data"))),
    html("a", { href: "#questions", ...current("questions") }, icon("questions"), html("span", say("questions"))),
    Object.entries(GROUPS).map(group),
  );
}

export const toData = () => html("a.button.primary", { href: "#data" }, say("to_data"));

export function notReady({ state }) {
  return isUnfinished(state.reading) ? jobStatus(state.reading, "readAgain") : banner("warn", say("not_ready"), toData());
}

export function questionsView(app) {
  const card = (question) => {
    const lacks = lacksOf(app, question);
    return html(
      app.isReady && !lacks ? "a.card" : "a.card.dim",
      linkTo(app, question),
      icon(question),
      html("h3", say(`question_${question}`), mark(app, question)),
      html("p", lacks && html("span.chip.guess", say("needs_more")), lacks || say(`about_${question}`)),
    );
  };
  const group = ([name, questions]) => html("section.cards", html("h2", say(`group_${name}`)), questions.map(card));
  return html(
    "div.page.wide",
    html("h1", say("what_to_know")),
    html("div", app.isReady ? app.preview.simulated && html("p.remark", say("simulated")) : notReady(app)),
    html("div.groups", Object.entries(GROUPS).map(group)),
  );
}
