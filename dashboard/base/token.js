// The token that `jobpulse web` hands out. It is kept for all tabs, so that a
// link in an alert opens without one.
import {recall, remember, whenRemembered} from "./storage.js";

export function currentToken() {
  return recall("token");
}

// text is a link from `jobpulse web`, or its bare token.
export function adoptToken(text) {
  remember("token", text.replace(/^.*#token=/s, "").replace(/[^!-~]/g, ""));
}

export function dropToken() {
  remember("token", null);
}

export function whenTokenChanges(callback) {
  whenRemembered("token", callback);
}

// Where the next token is to lead, also if it arrives in another tab.
export function keepPlace() {
  remember("place", location.hash);
}

export function forgetPlace() {
  remember("place", null);
}

// Moves a token from the address bar, and its history, into storage.
export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return;
  adoptToken(location.hash);
  history.replaceState(null, "", recall("place") || "#/");
}
