// Talking to the workbench, and signing in to one that has a token.

import { byId } from "./shared/dom.js";
import { request } from "./shared/request.js";
import { askForToken, enableSignIn } from "./shared/sign_in.js";
import { say } from "./shared/words.js";

/** A cookie lets a browser only read. Changes need the token itself, which is kept until the tab is closed. */
const TOKEN_KEY = "offblock-token";

/** The page asks for its state every few seconds, which must not bring back a dialog that the user has closed. */
let wasAsked = false;

export async function call(method, path, { body, query } = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const content = body instanceof Blob ? body : JSON.stringify(body);
  try {
    return await request(path, { method, body: content, headers: token ? { authorization: `Bearer ${token}` } : {} }, query);
  } catch (error) {
    if (error.status === 401 && (method !== "GET" || !wasAsked)) {
      wasAsked = true;
      askForToken();
    }
    if (!error.status) error.message = say("workbench.unreachable");
    throw error;
  }
}

byId("sign-in-cancel").onclick = () => byId("sign-in").close();
enableSignIn((token) => sessionStorage.setItem(TOKEN_KEY, token));
