// The settings of one group of files that are not columns: time zone, airport, date order, and the meaning of words.

import { html } from "./shared/dom.js";
import { language } from "./shared/words.js";
import { airportSearch } from "./airport_search.js";
import { acting, option, say } from "./parts.js";

/** `problem` is the preview's, if it is about these files. */
export function settingsFields(group, problem, airports) {
  const station = group.choices.find(({ setting }) => setting === "station");
  const mayDiffer = group.files.length > 1 && (station.value || station.certainty === "open");
  const ofOneFile = (name) => html("div.field", html("span", name), stationSearch(name, station, [name], airports));
  return [
    html("div.fields", group.choices.map((choice) => field(choice, group.files, problem, airports))),
    mayDiffer && html("details.apart", html("summary", say("airports_differ")), html("div.fields", group.files.map(ofOneFile))),
  ];
}

function field(choice, files, problem, airports) {
  const { setting, word, certainty, reason } = choice;
  const name = say(`setting_${setting}`);
  const title = word === null ? name : say("setting_of_word", { setting: name, word });
  const isAsked = certainty === "open" || problem?.setting === setting;
  const tone = isAsked ? "troubled" : certainty === "guess" ? "guessed" : "";
  return html(
    `div.field.${tone}`,
    setting === "station"
      ? [html("span", title), stationSearch(title, choice, files, airports)]
      : html("label", html("span", title), list(choice, files)),
    certainty !== "sure" && html("p.why", certainty === "guess" && html("span.chip.guess", say("guess")), reason),
  );
}

const stationSearch = (title, { value, values }, files, airports) =>
  airportSearch(title, value, values, { setting: "station", files: JSON.stringify(files) }, airports);

function list(choice, files) {
  const { setting, word, value, certainty, values } = choice;
  const chosen = String(value ?? "");
  const options =
    setting === "timezone" ? zoneOptions(values, chosen) : values.map((each) => option(String(each), valueWords(setting, each), chosen));
  // A suggestion that is no entry of its list can only be kept or declined.
  if (value && !values.includes(value) && typeof value !== "string") {
    options.unshift(option(chosen, Array.isArray(value) ? value.join(", ") : say("value_true"), chosen));
  }
  const nothing = option("", say(certainty === "open" ? "please_choose" : "automatic"), chosen);
  return html("select", acting("choose", { setting, word, files: JSON.stringify(files) }), nothing, options);
}

const valueWords = (setting, value) => say(setting === "day_first" ? `value_day_first_${value}` : `value_${value}`);

export function zoneOptions(suggested, chosen) {
  const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const likely = new Set(["local", "UTC", chosen, ...suggested, ownZone, language === "zh" && "Asia/Shanghai"].filter(Boolean));
  const others = Intl.supportedValuesOf("timeZone").filter((zone) => !likely.has(zone));
  return [
    html("optgroup", { label: say("likely") }, [...likely].map((zone) => option(zone, zoneWords(zone), chosen))),
    html("optgroup", { label: say("all_zones") }, others.map((zone) => option(zone, zone))),
  ];
}

function zoneWords(zone) {
  if (zone === "local" || zone === "UTC") return say(`zone_${zone.toLowerCase()}`);
  const parts = new Intl.DateTimeFormat(language, { timeZone: zone, timeZoneName: "longGeneric" }).formatToParts();
  return `${parts.find((part) => part.type === "timeZoneName").value} · ${zone}`;
}
