// Finding flights by what a user types, such as "UA 640", "ua0640", "LHR", "EGLL" or "B12, B14".

/** Two letters, or a letter and a digit, as IATA gives them to airlines. */
const DESIGNATOR = /^([A-Z][A-Z\d]|\d[A-Z])$/;
const FLIGHT_NUMBER = /^\d+[A-Z]?$/;
/** "B1" is the start of every Chinese registration, but where there are stands it means one of them. */
const STAND_NAME = /^[A-Z]\d{0,2}$/;

let iataByIcao = {};

export function knowAirportCodes(codes) {
  iataByIcao = codes;
}

const withoutZeros = (number) => number.replace(/^0+(?=\d)/, "");
const valuesOf = (flights, field) => new Set(flights.map((flight) => flight[field]?.toUpperCase()).filter(Boolean));

/** The words typed. A carrier and the number after it are one word, also if that carrier has no flight here. */
function termsOf(typed, carriers, stands) {
  const isFlightName = (carrier, number) => {
    const areTwoStands = stands.has(carrier) && stands.has(number);
    return FLIGHT_NUMBER.test(number) && (carriers.has(carrier) || (DESIGNATOR.test(carrier) && !areTwoStands));
  };
  return typed.toUpperCase().split(/[,，、]/).flatMap((part) => {
    const terms = [];
    for (const word of part.split(/\s+/).filter(Boolean)) {
      terms.push(terms.length && isFlightName(terms.at(-1), word) ? terms.pop() + word : word);
    }
    return terms;
  });
}

function isFlight(flight, term) {
  const carrier = flight.carrier?.toUpperCase() ?? "";
  return term.startsWith(carrier) && withoutZeros(term.slice(carrier.length)) === flight.number;
}

function beginsAnyField(flight, term, ends, hasStands) {
  const registration = hasStands && STAND_NAME.test(term) ? null : flight.registration;
  const fields = [
    `${flight.carrier}${flight.number}`, flight.number, ...ends.map((end) => flight[end]), flight.stand,
    registration, flight.inbound, flight.inbound_origin, flight.next, flight.next_destination,
  ];
  const spellings = [term, term.replaceAll("-", ""), withoutZeros(term), term.replace(/^(\w\w[A-Z]?)0+(?=\d)/, "$1"), iataByIcao[term]];
  return fields.some((field) => field && spellings.some((spelling) => spelling && field.toUpperCase().startsWith(spelling)));
}

/**
 * The flights that match any of the words typed. A word that is exactly a flight's name finds only that flight.
 * `ends` names the airport fields to search: on an airport's own board, only the far end tells flights apart.
 */
export function matching(flights, typed, ends) {
  const stands = valuesOf(flights, "stand");
  const terms = termsOf(typed, valuesOf(flights, "carrier"), stands);
  if (!terms.length) return flights;
  const found = terms.flatMap((term) => {
    const named = flights.filter((flight) => isFlight(flight, term));
    return named.length ? named : flights.filter((flight) => beginsAnyField(flight, term, ends, stands.size > 0));
  });
  return [...new Set(found)];
}
