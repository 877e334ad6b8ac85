// Talking to the service.

import { byId } from "./dom.js";

const SILENT_AFTER_MS = 15000;

export async function get(path, query = {}) {
  const answer = await fetch(`${path}?${new URLSearchParams(query)}`);
  if (answer.status === 401) askForToken();
  const body = await answer.json();
  if (!answer.ok) throw new Error(typeof body.detail === "string" ? body.detail : "The service refused this.");
  return body;
}

function askForToken() {
  const dialog = byId("sign-in");
  if (dialog.open) return;
  dialog.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    const headers = { authorization: `Bearer ${byId("token").value.trim()}` };
    const answer = await fetch("session", { method: "POST", headers }).catch(() => null);
    if (answer?.ok) location.reload();
    else byId("sign-in-fault").textContent = "That token was not accepted.";
  };
  dialog.showModal();
}

/** One airport's board, kept up to date. `changed` is called whenever its flights or its health change. */
export class Feed {
  flights = new Map();
  heading = null;
  /** Why the board may be out of date, or null. */
  fault = null;
  #source;
  #watchdog;

  constructor(airport, changed) {
    this.airport = airport;
    this.changed = changed;
    this.#connect();
  }

  close() {
    clearTimeout(this.#watchdog);
    this.#source?.close();
  }

  #connect() {
    this.close();
    this.#source = new EventSource(`board/stream?${new URLSearchParams({ airport: this.airport })}`);
    this.#source.onmessage = (event) => this.#take(JSON.parse(event.data));
    this.#source.onerror = () => this.#failed("The connection to the service is lost.");
    this.#source.addEventListener("fault", (event) => this.#failed(JSON.parse(event.data)));
    this.#expectMore();
  }

  // A connection can die without any error, so silence counts as one.
  #expectMore() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => {
      this.#failed(this.fault ?? "The service has gone silent.");
      this.#connect();
    }, SILENT_AFTER_MS);
  }

  #take({ whole, gone, flights, ...heading }) {
    if (whole) this.flights.clear();
    for (const id of gone) this.flights.delete(id);
    for (const flight of flights) this.flights.set(flight.id, flight);
    this.heading = heading;
    this.fault = null;
    this.#expectMore();
    this.changed();
  }

  #failed(fault) {
    this.fault = fault;
    this.changed();
  }
}
