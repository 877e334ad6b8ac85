// What an editor can do in a flight's panel: enter or accept a TOBT, and acknowledge an alert.

import { showDeclare } from "../decisions/decisions.js";
import { byId, fill, html } from "../shared/dom.js";
import { post } from "../shared/request.js";
import { signed, user } from "../session.js";
import { clock, instantOf, shownZone } from "../times.js";
import { say } from "../shared/words.js";

const CONFLICT = 409;

/** The open `flight`, what to call once it has `changed`, and the `code` of the alert being acknowledged. */
let flight, changed, code;

export function resetEditing() {
  byId("acknowledge").hidden = true;
  byId("acknowledge").reset();
  byId("tobt").reset();
  fill(byId("editing-result"));
}

export function showEditing(openFlight, details, onChange) {
  flight = openFlight;
  changed = onChange;
  const isOnStand = Boolean(flight?.offblock);
  byId("editing").hidden = !(user.may_edit && details && (isOnStand || !byId("acknowledge").hidden));
  showDeclare(details ? flight : null);
  byId("tobt").hidden = !isOnStand;
  if (!isOnStand) return;
  fill(byId("tobt-label"), say("tobt_in", { zone: shownZone() }));
  // Only a ready time is ever offered. An off-block forecast entered as a TOBT would push the slot later.
  byId("tobt-accept").hidden = !flight.suggested_tobt;
  fill(byId("tobt-accept"), say("accept_tobt", { time: clock(flight.suggested_tobt) }));
}

function report(words, { isFault = false, button } = {}) {
  byId("editing-result").className = isFault ? "fault" : "";
  fill(byId("editing-result"), words, button);
}

/** Post under the user's name, and say how it went. `answerTo` may give a button for a refusal. */
async function store(path, content, confirmation, answerTo = () => null) {
  const body = await signed({ id: flight.id, ...content });
  if (!body) return false;
  report("");
  try {
    await post(path, body);
  } catch (error) {
    report(error.message, { isFault: true, button: answerTo(error) });
    return false;
  }
  report(confirmation);
  changed();
  return true;
}

/** The service asks about a time that is far from the forecast, unless the user `isSure`. */
async function storeTobt(tobt, { isSure = false } = {}) {
  const time = clock(tobt);
  const insist = html("button", { id: "tobt-anyway" }, say("decisions.tobt_anyway", { time }));
  insist.onclick = () => storeTobt(tobt, { isSure: true });
  const answerTo = (refusal) => refusal.status === CONFLICT && insist;
  if (await store("flight/tobt", { tobt, ask_if_unlikely: !isSure }, say("tobt_stored", { time }), answerTo)) byId("tobt").reset();
}

byId("tobt").onsubmit = (event) => {
  event.preventDefault();
  storeTobt(instantOf(byId("tobt-time").value, flight.expected));
};

byId("tobt-accept").onclick = () => storeTobt(flight.suggested_tobt, { isSure: true });

byId("panel-alerts").onclick = (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  code = button.dataset.code;
  fill(byId("note-label"), say("note_on", { alert: button.dataset.words }));
  byId("editing").hidden = false;
  byId("acknowledge").hidden = false;
  byId("note").focus();
};

byId("acknowledge").onsubmit = async (event) => {
  event.preventDefault();
  if (await store("flight/acknowledgement", { code, note: byId("note").value }, say("acknowledged"))) {
    event.target.reset();
    event.target.hidden = true;
    byId("panel").querySelector("header button").focus({ preventScroll: true });
  }
};
