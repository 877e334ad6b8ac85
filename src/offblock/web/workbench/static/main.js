// The page follows the workbench's state, which it asks for often while work is under way. Its address names the view.

import { byId, fill, focusOn, html } from "./shared/dom.js";
import { askForToken } from "./shared/sign_in.js";
import { language, wordPage } from "./shared/words.js";
import { showMatches } from "./airport_search.js";
import { answerView, boardAddress } from "./answer_view.js";
import { call } from "./connection.js";
import { dataView } from "./data_view.js";
import { enableForm, openForm } from "./disruptions.js";
import { banner, button, isUnfinished, say, update } from "./parts.js";
import { menu, questionsView } from "./question_views.js";
import { QUESTIONS, STRAIGHT_ON, jobFor, waitsForDisruption } from "./questions.js";

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 3000;
const MEGABYTE = 2 ** 20;

/** All that the views show. `preview` is the last finished reading, and `isCurrent` says that no newer one is due. */
const app = { state: null, lists: null, preview: null, previewId: null, isCurrent: false, isReady: false, view: "data", options: null, lastAnswer: null };

const results = new Map();
let notices = [];
let unreachable = null;
let needsToken = false;
let activity = null;
let shown = null;
let pointedOut = null;
let timer;

/** Actions and refreshes run one after another, so a second click finds the first one's outcome. */
let queue = Promise.resolve();
const inTurn = (work) => (queue = queue.then(work).catch(showFault).then(refresh));

function showFault(error) {
  if (error.status === undefined && error.message !== say("unreachable")) reportError(error);
  else if (error.status === 401) needsToken = true;
  else notify("bad", error.message);
}

function notify(tone, words) {
  notices = [...notices.filter((notice) => notice.words !== words), { tone, words }];
}

async function refresh() {
  clearTimeout(timer);
  activity = null;
  try {
    await fetchState();
    notices = notices.filter(({ words }) => words !== unreachable);
    unreachable = null;
    await showView();
  } catch (error) {
    if (error.message === say("unreachable")) unreachable = error.message;
    else showFault(error);
  }
  showNotices();
  const isBusy = [app.state?.reading, ...(app.state?.jobs ?? [])].some((job) => isUnfinished(job) && !job.has_result);
  timer = setTimeout(inTurn, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
}

async function fetchState() {
  app.state = await call("GET", "state");
  const { reading } = app.state;
  if (reading?.has_result && reading.id !== app.previewId) {
    app.lists ??= await call("GET", "lists");
    app.preview = await call("GET", `jobs/${reading.id}`);
    app.previewId = reading.id;
  }
  if (!reading) app.preview = app.previewId = null;
  app.isCurrent = Boolean(reading?.has_result);
  app.isReady = app.isCurrent && app.preview.is_ready;
}

const ask = (question, again = false) =>
  call("POST", "question", { body: { question, options: Object.fromEntries(app.options), again } });

async function showView() {
  const [name, query] = location.hash.slice(1).split("?");
  app.view = ["questions", ...QUESTIONS].includes(name) ? name : "data";
  app.options = new URLSearchParams(query);
  if (app.view !== "data") app.lastAnswer = null;
  byId("language").href = `?lang=${language === "zh" ? "en" : "zh"}${location.hash}`;

  let job = QUESTIONS.includes(app.view) ? jobFor(app, app.view, app.options) : undefined;
  const canBeAsked = app.isReady && app.view !== "board" && app.preview.questions[app.view]?.lacks === null;
  if (!job && canBeAsked && !waitsForDisruption(app)) app.state.jobs.push((job = await ask(app.view)));
  const result = job?.has_result ? await resultOf(job) : null;
  if (result && app.view === "board" && app.options.has(STRAIGHT_ON)) location.replace(boardAddress(result));

  update(byId("menu"), menu(app));
  draw(job, result);
}

async function resultOf(job) {
  const key = `${job.id} ${job.started}`;
  if (!results.has(key)) results.set(key, await call("GET", `jobs/${job.id}`));
  return results.get(key);
}

/** The preview has thousands of options, so a view is built only when something in it has changed. */
function draw(job, result) {
  const main = byId("view");
  const facts = JSON.stringify([app.view, `${app.options}`, app.state.files, app.state.entered, app.state.reading, app.view !== "data" && app.state.jobs]);
  main.classList.toggle("outdated", !app.isCurrent);
  if (facts === shown) return;
  const focusedKey = document.activeElement?.dataset.key;
  const view = app.view === "data" ? dataView(app) : app.view === "questions" ? questionsView(app) : answerView(app, job, result);
  if (main.dataset.view !== app.view) {
    main.replaceChildren();
    main.scrollTop = 0;
  }
  update(main, html("main", view));
  // A list that the user changed shows again what the workbench says, in case the change was refused.
  if (app.isCurrent) for (const list of main.querySelectorAll("select[data-action]")) list.value = list.querySelector("[selected]")?.value ?? "";
  if (focusedKey && !main.contains(document.activeElement)) focusOn(focusedKey, main);
  if (app.isCurrent && app.previewId !== pointedOut) pointOutWhatIsNew(main);
  main.dataset.view = app.view;
  shown = facts;
}

/** With many files, the one that needs the user may be far down the page. Someone who is at work on a list is left there. */
function pointOutWhatIsNew(main) {
  pointedOut = app.previewId;
  if (document.activeElement?.closest(".reading, .files select")) return;
  const target = main.querySelector(".fault") ?? main.querySelector(".troubled") ?? main.querySelector(".group.confirmed ~ .group:not(.confirmed)");
  target?.scrollIntoView({ block: target.matches(".group") ? "start" : "center" });
}

function showNotices() {
  const dismiss = (words) => button("link", "dismiss", say("dismiss"), { words });
  fill(
    byId("notices"),
    activity && html("div.banner.info", html("span.spinner"), html("strong", activity)),
    unreachable && banner("bad", unreachable),
    needsToken && !byId("sign-in").open && banner("warn", say("token"), button("primary", "signIn", say("sign_in"))),
    notices.filter(({ words }) => words !== unreachable).map(({ tone, words }) => banner(tone, words, dismiss(words))),
  );
}

function showActivity(words) {
  activity = words;
  showNotices();
}

async function addFiles(files) {
  notices = [];
  if (QUESTIONS.includes(app.view)) app.lastAnswer = addressWith({});
  location.hash = "data";
  for (const file of files) {
    const { name } = file;
    const limit = app.state.upload_limit_mb;
    if (file.size > limit * MEGABYTE) notify("bad", say("file_too_large", { name, limit }));
    else if (!(await file.slice(0, 1).arrayBuffer().catch(() => null))) notify("bad", say("file_unreadable", { name }));
    else await addFile(file).catch(showFault);
  }
}

async function addFile(file) {
  showActivity(say("adding", { name: file.name }));
  const query = { name: file.name, modified_ms: Math.floor(file.lastModified) };
  const { notice } = await call("PUT", "file", { body: file, query });
  if (notice) notify("info", notice);
}

/** The address of the question on show, with these options changed. A revision holds only for the plan that it revises. */
function addressWith(changes) {
  const options = new URLSearchParams(app.options);
  for (const name of ["revises", "decided"]) options.delete(name);
  for (const [name, value] of Object.entries(changes)) options.set(name, value);
  return `#${app.view}?${options}`;
}

/** Each is given the data attributes of its control, with the `value` of a list and the `reading` that was on show. */
const ACTIONS = {
  sample() {
    showActivity(say("making_sample"));
    return call("POST", "sample");
  },
  remove: ({ name }) => call("DELETE", "file", { query: { name } }),
  setUse: ({ name, value }) => call("POST", "file/use", { body: { name, use: value } }),
  readAgain: () => call("POST", "reading"),
  choose({ reading, files, setting, word = null, chosen, value: listed }) {
    const value = chosen ?? listed;
    const meant = setting === "columns" ? value : ({ true: true, false: false }[value] ?? (value || null));
    return call("POST", "choice", { body: { reading, files: JSON.parse(files ?? null), setting, word, value: meant } });
  },
  forget: ({ reading, files }) => call("DELETE", "choices", { body: { reading, files: JSON.parse(files) } }),
  async confirm({ reading }) {
    await call("POST", "confirmation", { body: { reading } });
    location.hash = app.lastAnswer ?? "questions";
  },
  setOption: ({ name, value }) => (location.hash = addressWith({ [name]: value })),
  async removeDisruption({ id }) {
    await call("DELETE", `disruption/${id}`);
    location.hash = addressWith({});
  },
  revise({ job }) {
    const decided = [...document.querySelectorAll(".actions select")].map((list) => list.value).join("");
    if (decided) location.hash = addressWith({ revises: job, decided });
    else notify("info", say("nothing_decided"));
  },
  startAfresh: () => (location.hash = addressWith({})),
  askAgain: () => ask(app.view, true),
  openBoard: () => ask("board", true),
  cancel: ({ job }) => call("DELETE", `jobs/${job}`),
  dismiss: ({ words }) => (notices = notices.filter((notice) => notice.words !== words)),
};

/** Browsers allow these only during the click itself. */
const AT_ONCE = {
  chooseFiles: () => byId("file-chooser").click(),
  signIn() {
    askForToken();
    showNotices();
  },
  openDisruption: () => openForm(app),
  openBoard() {
    window.open(`${location.search}#board?${STRAIGHT_ON}`, "offblock-board");
    location.hash = "board";
  },
  copy(control) {
    getSelection().selectAllChildren(document.querySelector(".commands pre"));
    // The newer clipboard interface is missing on a workbench that is reached without HTTPS.
    if (document.execCommand("copy")) control.textContent = say("copied");
  },
};

function act(control) {
  const details = { ...control.dataset, value: control.value, reading: app.previewId };
  AT_ONCE[details.action]?.(control);
  if (control.tagName === "SELECT") shown = null;
  if (ACTIONS[details.action]) inTurn(() => ACTIONS[details.action](details));
}

addEventListener("click", (event) => {
  for (const open of document.querySelectorAll("details.menu[open]")) if (!open.contains(event.target)) open.open = false;
  const control = event.target.closest("a[data-action], button[data-action]");
  if (!control) return;
  event.preventDefault();
  // The second click of a double click may land on whatever has taken the first one's place.
  if (event.detail < 2) act(control);
});
addEventListener("change", (event) => event.target.matches("select[data-action]") && act(event.target));
addEventListener("input", ({ target }) => target.dataset.search && showMatches(target, app.lists.airports));
addEventListener("keydown", ({ target, key }) => key === "Enter" && target.dataset.search && target.nextElementSibling.querySelector("button")?.click());
byId("sign-in").onclose = showNotices;
addEventListener("hashchange", () => inTurn());

byId("file-chooser").onchange = ({ target }) => {
  const files = [...target.files];
  target.value = "";
  inTurn(() => addFiles(files));
};
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const files = [...event.dataTransfer.files];
  if (files.length) inTurn(() => addFiles(files));
});
addEventListener("message", ({ source, data }) => {
  const isFromReport = source === document.querySelector("iframe")?.contentWindow;
  if (isFromReport && data.dropped?.length) inTurn(() => addFiles(data.dropped));
});

enableForm(async (body) => {
  await call("POST", "disruption", { body });
  location.hash = addressWith({});
  inTurn();
});
wordPage();
document.title = say("title");
inTurn();
