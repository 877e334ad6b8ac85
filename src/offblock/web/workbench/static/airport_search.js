// Choosing an airport by typing some of its code, its name, its city or its country.

import { fill, html } from "./shared/dom.js";
import { language } from "./shared/words.js";
import { button, say } from "./parts.js";

const MOST_FOUND = 8;

const countries = new Intl.DisplayNames(language, { type: "region" });
const plain = (words) => words.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** `details` are those of the action that chooses one. The `likely` airports need no typing. */
export function airportSearch(title, chosen, likely, details, airports) {
  const known = new Map(airports.map((each) => [each[0], each]));
  const input = html("input", {
    type: "search",
    placeholder: chosen ? wordsOf(known.get(chosen) ?? [chosen]) : say("search_airport"),
    "aria-label": title,
    "data-search": JSON.stringify(details),
  });
  const others = likely.filter((code) => code !== chosen).map((code) => choice(known.get(code) ?? [code], details));
  const takeBack = chosen && button("link", "choose", say("clear"), { ...details, chosen: "" });
  return html(chosen ? "div.search.chosen" : "div.search", input, html("div.found"), html("div.likely", others, takeBack));
}

export function showMatches(input, airports) {
  const typed = plain(input.value).split(/\s+/).filter(Boolean);
  const details = JSON.parse(input.dataset.search);
  const found = typed.length ? matches(typed, airports) : [];
  fill(input.nextElementSibling, found.map((each) => choice(each, details)), typed.length > 0 && !found.length && html("p.why", say("no_such_airport")));
}

/** An airport whose code was typed comes first. */
function matches(typed, airports) {
  const names = new Map([...new Set(airports.map((each) => each[3]))].map((code) => [code, countries.of(code)]));
  const fits = ([code, name, words, country]) => {
    const known = plain(`${code} ${name} ${words} ${names.get(country)}`);
    return typed.every((word) => known.includes(word));
  };
  const rank = ([code, , words]) => (typed[0] === code.toLowerCase() ? 0 : ` ${plain(words)}`.includes(` ${typed[0]}`) ? 1 : 2);
  return airports.filter(fits).sort((one, other) => rank(one) - rank(other)).slice(0, MOST_FOUND);
}

const wordsOf = ([code, name]) => (name ? `${code} · ${name}` : code);
const choice = (airport, details) => button("plain", "choose", wordsOf(airport), { ...details, chosen: airport[0] });
