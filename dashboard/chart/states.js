// The states of the rank-by-time picture. Their colours are in style/theme.css.
// Those that share a colour differ by stripes.

export const RANK_STATES = new Map([
  ["a", {name: "advancing", words: "advancing"}],
  ["w", {name: "waiting", words: "waiting"}],
  ["p", {name: "polling", words: "polling", striped: true}],
  ["c", {name: "computing", words: "computing"}],
  ["i", {name: "io", words: "file I/O"}],
  ["s", {name: "sleeping", words: "sleeping"}],
  ["-", {name: "still", words: "still"}],
  ["t", {name: "stopped", words: "stopped", striped: true}],
  ["x", {name: "gone", words: "gone"}],
  ["z", {name: "suspended", words: "suspended", striped: true}],
  ["?", {name: "silent", words: "agent silent", striped: true}],
  [".", {name: "unseen", words: "not seen"}],
]);

export function rankState(letter) {
  return RANK_STATES.get(letter) ?? RANK_STATES.get(".");
}
