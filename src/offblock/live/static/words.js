// How times, delays and flights read. Times come as ISO text in UTC and are shown in the chosen zone.

let zone, clockFormat, dayFormat;

export function showTimesIn(timeZone) {
  if (timeZone === zone) return;
  zone = timeZone;
  clockFormat = new Intl.DateTimeFormat("en-GB", { timeZone, hour: "2-digit", minute: "2-digit" });
  dayFormat = new Intl.DateTimeFormat("en-GB", { timeZone, weekday: "short", day: "numeric", month: "short", year: "numeric" });
}
showTimesIn("UTC");

export const shownZone = () => zone;
export const minuteOf = (time) => Date.parse(time) / 60000;
export const clockAt = (minute) => clockFormat.format(minute * 60000);
export const clock = (time) => (time ? clockAt(minuteOf(time)) : "");
export const day = (time) => dayFormat.format(Date.parse(time));
export const minutesAfter = (time, earlier) => Math.round(minuteOf(time) - minuteOf(earlier));
export const signed = (minutes) => (minutes > 0 ? `+${minutes}` : minutes < 0 ? `−${-minutes}` : "0");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1).replaceAll("_", " ");
export const nameOf = (leg) => `${leg.carrier ?? ""}${leg.number ?? ""}` || "Unnamed";
export const routeOf = (leg) => `${leg.origin ?? "?"} → ${leg.destination ?? "?"}`;
export const publishedAs = (flight) => (flight.published_is_tobt ? "suggested TOBT" : "expected off-block");

/** The changes of plan that a flight carries with it. */
export const changesOf = (flight) =>
  [
    flight.returned && "Returned to stand",
    flight.inbound_state === "diverted" && "Inbound diverted",
    flight.retimed && `Retimed to ${clock(flight.retimed)}`,
    flight.eobt && minutesAfter(flight.eobt, flight.retimed ?? flight.sobt) > 0 && `EOBT ${clock(flight.eobt)}`,
    flight.swapped_from && `Swapped from ${flight.swapped_from}`,
  ].filter(Boolean);
