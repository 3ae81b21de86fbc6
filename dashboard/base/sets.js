// Sets of ranks, as rising [first, last] ranges, and lists of nodes. Nothing
// here spells a range out, so 100,000 ranks cost no more than four.
import {number} from "./words.js";

export function parseRanks(text) {
  return (text ? text.split(",") : []).map((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return [first, last];
  });
}

export function countRanks(ranges) {
  return ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
}

export function commonRanks(left, right) {
  const common = [];

  for (let i = 0, j = 0; i < left.length && j < right.length;) {
    const first = Math.max(left[i][0], right[j][0]);
    const last = Math.min(left[i][1], right[j][1]);

    if (first <= last) common.push([first, last]);
    if (left[i][1] < right[j][1])
      i++;
    else
      j++;
  }
  return common;
}

// "0-3,7", or "0-3,7,…" past most ranges.
export function rankList(ranges, most = 6) {
  const shown = ranges.slice(0, most).map(
      ([first, last]) => first === last ? first : `${first}-${last}`);
  return shown.join(",") + (ranges.length > most ? ",…" : "");
}

// "rank 2", "ranks 0-1,3" or "512 ranks (0,2,4,…)".
export function rankPhrase(text) {
  const ranges = parseRanks(text);
  const total = countRanks(ranges);

  if (ranges.length > 6)
    return `${number(total)} ranks (${rankList(ranges, 3)})`;
  return total === 0 ? "" : `rank${total === 1 ? "" : "s"} ${rankList(ranges)}`;
}

function nodeRuns(names) {
  const runs = [];

  for (const name of names) {
    const [, stem, digits] =
        /^(.*\D|)(\d{1,9})$/s.exec(name) ?? [name, name, ""];
    const run = runs.at(-1);
    const next =
        run?.last && String(+run.last + 1).padStart(run.last.length, 0);

    if (digits && run?.stem === stem && next === digits) {
      run.last = digits;
      run.size++;
    } else {
      runs.push({stem, first: digits, last: digits, size: 1});
    }
  }
  return runs;
}

// "n[1-4], gpu7 and 12 more".
export function nodeList(names, most = 3) {
  const runs = nodeRuns(names ?? []);
  const rest = runs.slice(most).reduce((sum, run) => sum + run.size, 0);
  const shown = runs.slice(0, most).map(
      ({stem, first, last, size}) =>
          size === 1 ? stem + first : `${stem}[${first}-${last}]`);

  return shown.join(", ") + (rest > 0 ? ` and ${number(rest)} more` : "");
}
