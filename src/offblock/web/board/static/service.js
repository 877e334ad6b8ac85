// Following what the service pushes and works out. A feed has a `heading`, its `flights` by id, a `fault`, and `close()`.

import { get } from "./shared/request.js";
import { language, say } from "./shared/words.js";

/** The service sends every board at least every five seconds, so this long without a word means a dead connection. */
const SILENT_AFTER_MS = 15000;
/** A fetched view may have to draw its scenarios first. */
const POLL_SILENT_AFTER_MS = 45000;
const RECONNECT_MS = 2000;

/** One airport's departures or arrivals, pushed by the service. `changed` is called whenever anything changes. */
export class BoardFeed {
  flights = new Map();
  heading = null;
  /** Why the board may be out of date, or null. */
  fault = null;
  #query;
  #changed;
  #source;
  #timer;

  constructor(airport, view, changed) {
    this.#query = new URLSearchParams({ airport, view, lang: language });
    this.#changed = changed;
    this.#connect();
  }

  close() {
    clearTimeout(this.#timer);
    this.#source?.close();
  }

  #connect() {
    this.close();
    this.#source = new EventSource(`board/stream?${this.#query}`);
    this.#source.onmessage = (event) => this.#take(JSON.parse(event.data));
    this.#source.onerror = () => this.#lost(say("connection_lost"));
    this.#source.addEventListener("fault", (event) => this.#heard(JSON.parse(event.data)));
    this.#expectMore();
  }

  #take({ whole, gone, flights, ...heading }) {
    if (whole) this.flights.clear();
    for (const id of gone) this.flights.delete(id);
    for (const flight of flights) this.flights.set(flight.id, flight);
    this.heading = heading;
    this.#heard(null);
  }

  #heard(fault) {
    this.fault = fault;
    this.#expectMore();
    this.#changed();
  }

  #expectMore() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#lost(say("service_silent")), SILENT_AFTER_MS);
  }

  // A browser gives up on a stream that is answered with an error, so the feed connects again by itself.
  #lost(fault) {
    this.close();
    this.#timer = setTimeout(() => this.#connect(), RECONNECT_MS);
    this.fault = fault;
    this.#changed();
  }
}

/** What changes slowly is fetched every `everyMs`, rather than pushed. The whole answer is the `heading`. */
export class PolledFeed {
  flights = new Map();
  heading = null;
  fault = null;
  #path;
  #query;
  #changed;
  #everyMs;
  #timer;
  #closed = false;
  #asked = 0;
  #answered = 0;

  constructor(path, query, changed, everyMs) {
    this.#path = path;
    this.#query = query;
    this.#changed = changed;
    this.#everyMs = everyMs;
    this.refresh();
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  /** Fetch now. Once this has settled, the feed holds an answer that is no older than the call. */
  async refresh() {
    if (this.#closed) return;
    clearTimeout(this.#timer);
    const turn = ++this.#asked;
    const silence = setTimeout(() => this.#heard(turn, { fault: say("service_silent") }), POLL_SILENT_AFTER_MS);
    const answer = await get(this.#path, this.#query).then(
      (heading) => ({ heading, fault: null }),
      (error) => ({ fault: error.message }),
    );
    clearTimeout(silence);
    this.#heard(turn, answer);
    if (turn === this.#asked) this.#timer = setTimeout(() => this.refresh(), this.fault ? RECONNECT_MS : this.#everyMs);
  }

  #heard(turn, answer) {
    const isOvertaken = turn < this.#answered;
    if (this.#closed || isOvertaken) return;
    this.#answered = turn;
    Object.assign(this, answer);
    this.#changed();
  }
}
