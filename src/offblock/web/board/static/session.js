// Who uses this browser. The service's own token lets it read, and an editor's personal token lets it write too.
// A service with no token lets everybody on its machine write, under the name that they give.

import { byId, fill } from "./shared/dom.js";
import { request } from "./shared/request.js";
import { askForToken, enableSignIn } from "./shared/sign_in.js";
import { say } from "./shared/words.js";

const NAME_KEY = "offblock.author";
const SIGNED_OUT = { may_edit: false, name: null, has_editors: false, is_signed_out: true };

/** Who this browser is: `may_edit`, an editor's `name`, and whether the service `has_editors` to sign in as. */
export let user = { may_edit: false, name: null, has_editors: false };

const givenName = () => localStorage.getItem(NAME_KEY);

export function showUser(latest) {
  user = latest;
  const words = buttonWords();
  byId("session").hidden = !words;
  fill(byId("session"), words);
}

function buttonWords() {
  if (user.is_signed_out) return say("sign_in");
  if (user.name) return say("sign_out", { name: user.name });
  if (user.may_edit) return givenName() && say("screen.change_name", { name: givenName() });
  return user.has_editors && say("sign_in_to_edit");
}

/** The service refuses this browser. The token is asked for once, so that the dialog can be cancelled. */
export function showSignedOut() {
  if (!user.is_signed_out) askForToken();
  showUser(SIGNED_OUT);
}

/** The body of a request, with its `author`. It is null if the user is asked for their name and cancels. */
export async function signed(body) {
  const author = user.name ?? givenName() ?? (await askForName());
  return author && { ...body, author };
}

function askForName() {
  const dialog = byId("naming");
  const input = byId("own-name");
  input.value = givenName() ?? "";
  dialog.showModal();
  input.select();
  return new Promise((answer) => {
    dialog.querySelector("form").onsubmit = () => {
      localStorage.setItem(NAME_KEY, input.value.trim());
      showUser(user);
      answer(givenName());
    };
    dialog.onclose = () => dialog.open || answer(null);
  });
}

async function signOut() {
  try {
    await request("session", { method: "DELETE" });
  } catch (error) {
    // A session that has ended by itself needs no ending.
    if (error.status !== 401) return showFailedSignOut(error);
  }
  location.reload();
}

function showFailedSignOut(error) {
  fill(byId("notice-text"), say("screen.not_signed_out", { cause: error.message }));
  byId("notice").showModal();
}

byId("session").onclick = () => {
  if (user.name) signOut();
  else if (user.may_edit) askForName();
  else askForToken();
};

for (const button of document.querySelectorAll(".prompt .cancel")) button.onclick = () => button.closest("dialog").close();

enableSignIn();
