// Merges groups' stacks into a tree that forks where the ranks part.
import {readTrail} from "./trail.js";

function stepKey({steps}, at) {
  return `${steps[at].kind} ${steps[at].key}`;
}

// The first step at which the trails differ, or the end of the only one.
function forkOf(trails, at) {
  if (trails.length === 1) return trails[0].steps.length;
  while (trails[0].steps[at].kind !== "end" &&
         trails.every((each) => stepKey(each, at) === stepKey(trails[0], at)))
    at++;
  return at;
}

// Marks those that only their first line tells from a sibling.
function markAmbiguous(branches) {
  const firstWith = new Map();

  for (const branch of branches) {
    const next = branch.steps.find(({kind}) => kind !== "site")?.text;
    const twin = firstWith.get(next);

    branch.ambiguous = Boolean(twin) || !next;
    if (twin)
      twin.ambiguous = true;
    else
      firstWith.set(next, branch);
  }
}

function splitTrails(trails, at, parentKey) {
  const alike = new Map();

  for (const trail of trails) {
    let key = stepKey(trail, at);

    // Trails that agree to their end are still a leaf each.
    if (trail.steps[at].kind === "end" && alike.has(key))
      key += ` ${alike.size}`;
    if (!alike.has(key)) alike.set(key, []);
    alike.get(key).push(trail);
  }
  const branches = [...alike].map(
      ([key, some]) => makeBranch(some, at, `${parentKey}/${key}`));

  markAmbiguous(branches);
  return branches.sort((a, b) => b.culprit - a.culprit || b.count - a.count);
}

function makeBranch(trails, at, key) {
  const end = forkOf(trails, at);
  const leaf = trails.length === 1 ? trails[0] : null;

  return {
    key,
    leaf,
    steps: trails[0].steps.slice(at, end),
    count: trails.reduce((sum, {group}) => sum + group.count, 0),
    culprit: trails.some(({culprits}) => culprits.length > 0),
    children: leaf ? [] : splitTrails(trails, end, key),
  };
}

// The roots: culprits first, then the largest. A branch's key stays the same
// while its stack does.
export function mergeStacks(groups, culprits) {
  return splitTrails(groups.map((group) => readTrail(group, culprits)), 0, "");
}
