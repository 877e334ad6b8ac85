// One carrier's recovery desk: its status is polled, and each offer's plans are fetched once.

import { choices } from "../address.js";
import { PolledFeed } from "../service.js";
import { get, request } from "../shared/request.js";
import { language } from "../shared/words.js";

const STATUS_EVERY_MS = 2000;
const WHILE_SEARCHING_MS = 400;

export class DeskFeed {
  flights = new Map();
  /** The plans of the present offer, once they have come. */
  offer = null;
  /** The place of the plan that this browser shows in full. */
  selected = 0;
  /** Why the user's last request was refused. */
  refusal = null;
  isBusy = false;
  #carrier;
  #changed;
  #status;
  #query;
  #wantedOffer;
  #timer;

  constructor(carrier, changed) {
    this.#carrier = carrier;
    this.#changed = changed;
    this.#query = { carrier, airport: choices().airport, utc: Boolean(choices().utc) };
    this.#status = new PolledFeed("recovery", this.#query, () => this.#heard(), STATUS_EVERY_MS);
  }

  get heading() {
    return this.#status.heading;
  }

  get fault() {
    return this.#status.fault;
  }

  close() {
    clearTimeout(this.#timer);
    this.#status.close();
  }

  refresh() {
    return this.#status.refresh();
  }

  /** Send a request that changes the desk, and wait until the status shows its effect. */
  async send(method, path, body, query = {}) {
    Object.assign(this, { isBusy: true, refusal: null });
    this.#changed();
    const content = body && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    try {
      await request(`recovery/${path}`, { method, ...content }, { carrier: this.#carrier, ...query });
    } catch (error) {
      this.refusal = error.message;
    }
    await this.#status.refresh();
    this.isBusy = false;
    this.#changed();
  }

  select(place) {
    Object.assign(this, { selected: place, refusal: null });
    this.#changed();
  }

  addressOfDownload(kind) {
    const query = { carrier: this.#carrier, offer: this.offer.id, plan: this.selected, kind, lang: language };
    return `recovery/download?${new URLSearchParams(query)}`;
  }

  #heard() {
    this.#query.utc = Boolean(choices().utc);
    clearTimeout(this.#timer);
    if (this.heading?.search && !this.fault) this.#timer = setTimeout(() => this.#status.refresh(), WHILE_SEARCHING_MS);
    const id = this.heading?.offer?.id;
    if (id !== this.#wantedOffer) this.#fetchOffer(id);
    this.#changed();
  }

  // If the offer cannot be fetched, the next status asks for it again.
  async #fetchOffer(id) {
    this.#wantedOffer = id;
    const offer = id ? await get("recovery/offer", { carrier: this.#carrier, offer: id }).catch(() => null) : null;
    if (id !== this.#wantedOffer) return;
    Object.assign(this, { offer, selected: this.heading.offer?.accepted_plan ?? 0, refusal: null });
    this.#wantedOffer = offer?.id;
    this.#changed();
  }
}
