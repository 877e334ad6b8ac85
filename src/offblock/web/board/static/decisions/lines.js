// How a disruption in force and a decision read, each with the buttons that an editor gets.

import { html } from "../shared/dom.js";
import { user } from "../session.js";
import { clock } from "../times.js";
import { language, say } from "../shared/words.js";

function actionButton(action, { id, words, declares }) {
  const data = { "data-decide": action, "data-id": id, "data-words": words, "data-key": `${action} ${id}` };
  return html("button", { ...data, "data-declares": declares ? "yes" : "" }, say(`decisions.${action}`));
}

export function disruptionLine(disruption, now) {
  const { id, words, author, at, changed_by: changedBy } = disruption;
  const declared = id ? say("decisions.declared_by", { author, time: clock(at) }) : say("decisions.from_file");
  const origin = [declared, changedBy && say("decisions.changed_by", { author: changedBy })].filter(Boolean).join(" · ");
  return html(
    "div.disruption",
    html("p", html("b", words), " ", html(id ? "small" : "small.from-file", origin)),
    id && user.may_edit && html("span.actions", actionsOn(disruption, now).map((action) => actionButton(action, { id, words, declares: true }))),
  );
}

function actionsOn({ kind, from }, now) {
  if (kind.startsWith("flight_")) return ["take_back"];
  // Both times are ISO texts in UTC, which compare as the times do.
  return from <= now ? ["end", "extend", "take_back"] : ["extend", "take_back"];
}

export function decisionLine(decision) {
  const { at, author, words, taken_back_at: takenBackAt, not_restored: notRestored } = decision;
  const takenBack = takenBackAt && say("decisions.taken_back_by", { author: decision.taken_back_by, time: clock(takenBackAt) });
  return html(
    takenBack ? "div.decision.taken-back" : "div.decision",
    html("span.signature", html("time", clock(at)), html("b", author)),
    html(
      "div",
      html("p.words", words),
      !takenBack && listOf(decision.changes),
      takenBack && html("p.note", takenBack),
      downloadsOf(decision),
      notRestored.length > 0 && html("p.stays", say("decisions.changes_stay", { count: notRestored.length })),
      listOf(notRestored),
    ),
    !takenBack && user.may_edit && html("span.actions", actionButton("take_back", decision)),
  );
}

/** The files that were stored with an accepted plan. */
export function downloadsOf({ id, downloads }) {
  const address = (kind) => `decisions/${id}/download?${new URLSearchParams({ kind, lang: language })}`;
  const link = (kind) => html("a.download", { href: address(kind), download: "", "data-key": `${kind} ${id}` }, say(`desk.download_${kind}`));
  return downloads.length > 0 && html("span.downloads", downloads.map(link));
}

export const listOf = (sentences) => sentences.length > 0 && html("ul", sentences.map((words) => html("li", words)));
