// Which questions there are, and which job answers one.

import { language } from "./shared/words.js";

/** The questions of each of the user's jobs. */
export const GROUPS = {
  controller: ["recover", "tomorrow", "outlook", "board"],
  apron: ["stands", "resources", "compliance", "handling", "service_time"],
  analyst: ["punctuality", "change", "season", "causes", "trust", "risk"],
};

export const QUESTIONS = Object.values(GROUPS).flat();

/** With this in its address, the board's view goes on to the board itself as soon as that answers. */
export const STRAIGHT_ON = "go";

/** The job that answers a question, with these options or else its defaults, on the data as it now stands. */
export function jobFor({ state, preview, isReady }, question, given = new URLSearchParams()) {
  if (!isReady) return undefined;
  const wanted = preview.questions[question].options.map((each) => [each.name, chosenValue(each, given)]);
  const fits = ({ about }) =>
    about.question === question &&
    about.version === preview.data.version &&
    (about.entered_version ?? state.entered_version) === state.entered_version &&
    (about.language === language || question === "board") &&
    wanted.every(([name, value]) => about.options[name] === value);
  const jobs = state.jobs.filter(fits);
  return jobs.find((job) => ["waiting", "running"].includes(job.state)) ?? jobs.at(-1);
}

export function chosenValue(offered, given) {
  const value = given.get(offered.name);
  return value !== null && (offered.values?.includes(value) ?? true) ? value : offered.default;
}

/** What is chosen in one list of the question on show, if it has that list. */
export function chosen({ preview, view, options }, name) {
  const offered = preview.questions[view].options.find((each) => each.name === name);
  return offered && chosenValue(offered, options);
}

export const lacksOf = ({ preview, isReady }, question) => isReady && preview.questions[question].lacks;

/** A recovery takes a while, so it does not start by itself until the user has said what has happened. */
export const waitsForDisruption = (app) => app.view === "recover" && !app.state.entered.length && !chosen(app, "disruptions");
