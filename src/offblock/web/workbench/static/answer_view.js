// One question's answer, with the lists that narrow it and the files that come with it.

import { html } from "./shared/dom.js";
import { language } from "./shared/words.js";
import { disruptionsBar } from "./disruptions.js";
import { acting, banner, button, dayWords, icon, isUnfinished, jobStatus, option, say, templateLink } from "./parts.js";
import { notReady, toData } from "./question_views.js";
import { chosen, chosenValue, lacksOf, waitsForDisruption } from "./questions.js";

export function answerView(app, job, result) {
  const question = app.view;
  const offer = app.isReady && !lacksOf(app, question) && app.preview.questions[question];
  const isReport = result && question !== "board";
  return html(
    "div.answer",
    html(
      "header",
      html("h1", say(`question_${question}`)),
      html("div.downloads", isReport && downloads(job, result)),
      html("div.options", offer && optionLists(app, offer)),
      html("div.disruptions", offer && offer.tables.includes("disruptions") && disruptionsBar(app)),
    ),
    html("div.remarks", result?.remarks?.map((remark) => html("p.remark", remark))),
    isReport ? report(job, question) : html("div.page", status(app, job, result)),
    html("footer", result?.actions && actionsFold(job, result), result && commandsFold(result.commands, app.state.workspace)),
  );
}

const report = (job, question) => html("iframe", { src: `jobs/${job.id}/report.html`, title: say(`question_${question}`) });

function status(app, job, result) {
  const lacks = lacksOf(app, app.view);
  if (!app.isReady) return notReady(app);
  if (lacks) {
    const tables = app.preview.questions[app.view].tables.filter((kind) => kind !== "disruptions");
    const templates = tables.length > 0 && html("p.templates", html("span", say("templates")), tables.map((kind) => templateLink(kind)));
    return [banner("warn", `${say("cannot_title")}\n${lacks}`, toData()), templates];
  }
  if (app.view === "board") return boardStatus(job, result);
  if (!job && waitsForDisruption(app)) {
    return banner("info", say("what_happened"), button("primary", "openDisruption", say("add_disruption")), button("plain", "askAgain", say("plan_without")));
  }
  if (!job || result || job.state === "done") return null;
  const isRevision = !isUnfinished(job) && app.options.has("revises");
  return [
    jobStatus(job, "askAgain"),
    isUnfinished(job) && html("p.note", say("may_leave")),
    isRevision && html("p", button("plain", "startAfresh", say("start_afresh"))),
  ];
}

function downloads(job, result) {
  const link = (path, words) => html("a.button.plain", { href: `jobs/${job.id}/${path}?download=1&lang=${language}` }, icon("download"), words);
  const further = result.downloads.map((name) => link(`files/${name}`, say(`output_${name.split(".")[0]}`)));
  return [
    link("report.html", say("download_page")),
    link("report.xlsx", say("download_excel")),
    further.length > 0 && html("details.menu", html("summary.button.plain", say("more_files")), html("div", further)),
  ];
}

/** The day is shown even if there is only one, so that it is clear which day an answer is about. */
function optionLists(app, offer) {
  const isShown = ({ name, values, shown_if: condition }) =>
    values && (values.length > 1 || name === "day") && (!condition || chosen(app, condition[0]) === condition[1]);
  const tables = offer.options.filter(({ kind }) => kind === "table");
  const used = tables.filter(({ name }) => chosen(app, name)).length;
  const tableRow = (offered) => html("div", optionList(app, offered), templateLink(offered.name, say("template")));
  return [
    offer.options.filter((each) => each.kind !== "table" && isShown(each)).map((each) => optionList(app, each)),
    tables.length > 0 &&
      html(
        "details.menu.tables",
        html("summary.button.plain", say("tables_used", { used, tables: tables.length })),
        html("div", tables.map(tableRow), html("p.note", say("drop_a_table"))),
      ),
  ];
}

function optionList(app, offered) {
  const { name, kind, values } = offered;
  const labels = new Map(Object.entries(offered.labels ?? {}));
  const wordsOf = (value) => labels.get(value) ?? (kind === "day" || kind === "month" ? dayWords(value) : value || say("all"));
  const value = chosenValue(offered, app.options);
  const airport = app.preview.data.contents.airports[0];
  const title = kind === "table" ? say(`use_${name}`) : name === "clock" ? say("clock_at", { airport }) : say(`option_${name}`);
  return html("label", html("span", title), html("select", acting("setOption", { name }), values.map((each) => option(each, wordsOf(each), value))));
}

/** The lists here act only when the user asks again, and main.js then reads them. */
function actionsFold(job, { actions, decisions }) {
  if (!actions.length && !decisions.length) return null;
  const row = ({ words, forbid }, place) =>
    html(
      "li",
      html("span", words),
      html(
        "select",
        { "aria-label": say("decision_on", { words }) },
        option("", say("undecided")),
        option(`l${place}`, say("decision_lock")),
        forbid && option(`f${place}`, say("decision_forbid")),
      ),
    );
  const decided = ({ decision, words }) => html("li", html("span", words), html("span.chip", say(`decision_${decision}`)));
  const isOpen = ({ words }) => !decisions.some((each) => each.words === words);
  return html(
    "details.actions",
    { "data-job": job.id },
    html("summary", decisions.length ? say("decided_actions", { count: decisions.length }) : say("decide_actions")),
    html("ul", decisions.map(decided), actions.map((action, place) => isOpen(action) && row(action, place))),
    html(
      "p",
      button("primary", "revise", say("plan_again"), { job: job.id }),
      decisions.length > 0 && button("link", "startAfresh", say("start_afresh")),
    ),
  );
}

function commandsFold(lines, workspace) {
  return html(
    "details.commands",
    html("summary", say("repeat")),
    html("div", html("small", say("run_in", { path: workspace })), button("link", "copy", say("copy"))),
    html("pre", { tabindex: 0 }, lines.join("\n")),
  );
}

export const boardAddress = ({ port }) => `http://${location.hostname}:${port}/?lang=${language}`;

function boardStatus(job, result) {
  if (!job || ["cancelled", "done"].includes(job.state)) return banner("info", say("board_stopped"), button("primary", "openBoard", say("question_board")));
  if (!result) return jobStatus(job, "askAgain");
  return banner(
    "good",
    `${say("board_running")}\n${say(`board_${result.shows}`)}`,
    html("a.button.primary", { href: boardAddress(result), target: "_blank" }, say("open_board")),
    button("plain", "cancel", say("stop_board"), { job: job.id }),
  );
}
