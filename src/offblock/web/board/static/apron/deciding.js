// Sending an editor's decision, and saying what came of it.

import { html } from "../shared/dom.js";
import { post } from "../shared/request.js";
import { signed } from "../session.js";
import { say } from "../shared/words.js";

const OVERTAKEN = 409;

/** The decisions of one visit to an airport's chart. `changed` is called whenever their state changes. */
export class Deciding {
  isBusy = false;
  /** Until the next plan comes: the proposals that were accepted, and the reason of each that was refused. */
  accepted = new Set();
  refusals = new Map();
  #outcome = null;
  #airport;
  #changed;

  constructor(airport, changed) {
    this.#airport = airport;
    this.#changed = changed;
  }

  planChanged() {
    this.accepted.clear();
    this.refusals.clear();
  }

  async accept(proposals) {
    const refusal = await this.#move({ changes: proposals.flatMap(({ changes }) => changes) });
    for (const { name } of proposals) {
      if (refusal === null) this.accepted.add(name);
      else if (refusal?.status === OVERTAKEN) this.refusals.set(name, refusal.message.split("\n")[0]);
    }
    this.#changed();
  }

  /** Make a move that has been checked, despite the faults that the check showed. Tells whether it was made. */
  async moveByHand({ change, faults }) {
    return (await this.#move({ changes: [change], despite: faults.map(({ name }) => name) })) === null;
  }

  takeBack() {
    const { id, text } = this.#outcome.decision;
    const outcomeOf = ({ not_restored: left }) => ({ words: [say("apron.undone", { text }), ...left].join(" ") });
    return this.#send(`decisions/${id}/take-back`, {}, outcomeOf);
  }

  dismiss() {
    this.#outcome = null;
    this.#changed();
  }

  outcome() {
    if (this.isBusy) return html("p", say("apron.working"));
    if (!this.#outcome) return null;
    const { words, fault, decision } = this.#outcome;
    const undo = decision && html("button", { "data-action": "take-back", "data-key": "take-back" }, say("apron.undo"));
    const dismiss = html("button", { "data-action": "dismiss", "aria-label": say("close") }, "✕");
    return html("p", html(fault ? "span.fault" : "span", fault ?? words), undo, dismiss);
  }

  #move(content) {
    const outcomeOf = (decision) => ({ decision, words: say("apron.done", decision) });
    return this.#send("apron/moves", { airport: this.#airport, ...content }, outcomeOf);
  }

  /** Gives null if it was stored, the refusal if it was not, and nothing if it was never sent. */
  async #send(path, content, outcomeOf) {
    const body = !this.isBusy && (await signed(content));
    if (!body || this.isBusy) return undefined;
    this.isBusy = true;
    this.#changed();
    try {
      this.#outcome = outcomeOf(await post(path, body));
      return null;
    } catch (refusal) {
      this.#outcome = { fault: refusal.message };
      return refusal;
    } finally {
      this.isBusy = false;
      this.#changed();
    }
  }
}
