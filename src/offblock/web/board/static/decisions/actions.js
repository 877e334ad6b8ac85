// Ending a disruption, and taking a decision back once the editor has seen what that would restore.

import { fill, html } from "../shared/dom.js";
import { get, post } from "../shared/request.js";
import { signed } from "../session.js";
import { shownZone } from "../times.js";
import { say } from "../shared/words.js";
import { listOf } from "./lines.js";

const dialog = html("dialog.prompt", { id: "take-back", "aria-label": say("decisions.take_back") });
document.body.append(dialog);

function show(...parts) {
  fill(dialog, parts);
  if (!dialog.open) dialog.showModal();
}

function closeButton(words) {
  const button = html("button.cancel", { autofocus: "" }, words);
  button.addEventListener("click", () => dialog.close());
  return button;
}

const showFault = (error) => show(html("p.fault", error.message), closeButton(say("close")));

/** The answer, or null if the editor gave no name or the service refused. */
async function decide(path, changed) {
  const body = await signed({});
  const answer = body && (await post(path, body).catch(showFault));
  changed();
  return answer ?? null;
}

export const endNow = (id, changed) => decide(`decisions/${id}/end`, changed);

export async function askToTakeBack({ id, words, declares }, changed) {
  const preview = await get(`decisions/${id}/restoration`, { zone: shownZone() }).catch(showFault);
  if (!preview) return;
  if (preview.is_taken_back) return changed();
  const { is_possible: isPossible, not_restored: notRestored, flights_restored: count } = preview;
  const confirm = html("button", { id: "take-back-confirm" }, say("decisions.take_back"));
  confirm.onclick = async () => {
    confirm.disabled = true;
    const decision = await decide(`decisions/${id}/take-back`, changed);
    confirm.disabled = false;
    if (decision) showOutcome(decision, notRestored.length);
  };
  // Buttons that look the same would be kept, and with them the decision that they were made for.
  fill(dialog);
  show(
    html("h2", say(isPossible ? "decisions.take_back_question" : "decisions.take_back_impossible")),
    html("p", html("b", words)),
    declares && html("p", say("decisions.plans_stay")),
    count > 0 && html("p", say("decisions.flights_go_back", { count })),
    notRestored.length > 0 && html("p.stays", say("decisions.changes_stay", { count: notRestored.length })),
    listOf(notRestored),
    isPossible && confirm,
    closeButton(say(isPossible ? "screen.cancel" : "close")),
  );
}

/** A flight may have left while the editor was reading. */
function showOutcome({ not_restored: notRestored }, foreseen) {
  if (notRestored.length <= foreseen) return dialog.close();
  const stays = html("p.stays", say("decisions.changes_stay", { count: notRestored.length }));
  show(stays, html("p", say("decisions.see_the_list")), closeButton(say("close")));
}
