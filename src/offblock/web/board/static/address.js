// The user's choices live in the page's address. So Back, a reload and a shared link all keep them, and a wall screen
// can be given one.

/** A switch is on if it is named at all, unless its value says no. It is null if it is not named. */
const switchOf = (value) => (value === null ? null : !["0", "false", "no", "off"].includes(value.toLowerCase()));

export function choices() {
  const given = new URLSearchParams(location.search);
  return {
    view: given.get("view") || "departures",
    airport: (given.get("airport") ?? "").trim().toUpperCase(),
    carrier: given.get("carrier") ?? "",
    flight: given.get("flight") ?? "",
    find: given.get("find") ?? "",
    show: given.getAll("show"),
    utc: switchOf(given.get("utc")),
    wall: switchOf(given.get("wall")),
    plan: switchOf(given.get("plan")),
  };
}

/** The present address with these changes. An empty value takes a choice away. */
export function addressOf(changes) {
  const given = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    given.delete(name);
    for (const each of [value].flat()) if (each) given.append(name, each);
  }
  return `?${given}`;
}

const listeners = [];
const tell = () => listeners.forEach((listener) => listener());
export const onChoice = (listener) => listeners.push(listener);
addEventListener("popstate", tell);

/** Move to another view, airport or flight. Back returns from it, but never to a flight's panel. */
export function go(changes) {
  const opensFlight = Boolean(changes.flight);
  if (choices().flight) {
    const overBoard = opensFlight && history.state?.overBoard;
    history.replaceState({ overBoard }, "", addressOf({ flight: "", ...changes }));
  } else {
    history.pushState({ overBoard: opensFlight }, "", addressOf(changes));
  }
  tell();
}

/** Change a filter or a setting, which is no step for Back. */
export function adjust(changes) {
  history.replaceState(history.state, "", addressOf(changes));
  tell();
}

/** Closing a flight that was opened from the board is the same as Back. */
export function leaveFlight() {
  if (history.state?.overBoard) history.back();
  else adjust({ flight: "" });
}
