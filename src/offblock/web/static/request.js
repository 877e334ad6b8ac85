// Asking the server, in the reader's language.

import { language, say } from "./words.js";

/** An answer that is not a success. With no `status`, the service could not be reached at all. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(path, options = {}, query = {}) {
  const answer = await fetch(`${path}?${new URLSearchParams({ ...query, lang: language })}`, options).catch(() => null);
  if (!answer) throw new Refusal(say("unreachable"));
  const body = await answer.json().catch(() => null);
  if (answer.ok) return body;
  // The server tells a program which header to send, and that is no help to a person.
  if (answer.status === 401) throw new Refusal(say("screen.not_signed_in"), answer.status);
  const words = typeof body?.detail === "string" ? body.detail : say("refused", { status: answer.status });
  throw new Refusal(words, answer.status);
}

export const get = (path, query) => request(path, {}, query);

export const post = (path, content) =>
  request(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(content) });
