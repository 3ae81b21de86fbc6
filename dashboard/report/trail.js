// Reads a group's stack as the steps that matter to a person: the application's
// functions and lines, and the call in which they end. It follows
// common/report/trail.c.
import {commonRanks, parseRanks} from "../base/sets.js";
import {baseName, shorten} from "../base/words.js";

const START_UP =
    /^(_start|__libc_start_.*|(start_thread|thread_start)|(__GI_)?_*clone3?)$/;
const INTERPRETER = /^(python([23].*)?|libpython.*|MPI\..*(cpython-|abi3).*)$/;
const MPI_ENTRY = /^P?(MPI_[A-Z]\w*)$/;

// "Verlet::run" for "LAMMPS_NS::Verlet::run(int)".
function briefName(name) {
  let brief = shorten(name, 2000);

  if (/operator|\{|^</.test(brief)) return shorten(brief, 60);
  for (let before; before !== brief;) {
    before = brief;
    brief = brief.replace(/(?<=[\w>])(<[^<>]*>|\([^()]*\)( const)?)/g, "");
  }
  return shorten(brief.split("::").slice(-2).join("::") || name, 60);
}

export function frameAddress({module, offset}) {
  return (module ?? "?") + (offset ? `+${offset}` : "");
}

export function frameLine({file, line}) {
  return file && line ? `${baseName(file)}:${line}` : "";
}

// Outermost first, without the start-up code.
function framesInsideStart(frames) {
  const start = frames.findIndex(
      (frame) =>
          START_UP.test(frame.function) && !frame.python && !frame.guessed);
  return frames.slice(0, start < 0 ? frames.length : start).reverse();
}

function frameSteps(frame) {
  const address = frameAddress(frame);
  const line = frameLine(frame);
  const name = frame.function ? briefName(frame.function) : address;
  const steps = [{
    kind: "function",
    key: frame.function ?? address,
    text: name + (frame.guessed ? "?" : ""),
  }];

  if (line)
    steps.push({kind: "site", key: line, text: shorten(line, 60)});
  else if (frame.function && frame.offset)
    steps.push({kind: "site", key: address, text: address, minor: true});
  return steps;
}

function stateWords(group) {
  if (group.ending) return group.ending;
  if (group.locked_ranks && group.state !== "stopped") return "on a lock";
  if (group.state === "waiting" && group.working) return "at work";
  return group.state === "io" ? "file I/O" : group.state;
}

// The last step. library is the first function outside the application.
function endStep(group, library) {
  let text = group.call ?? "";

  if (!text && ["waiting", "polling"].includes(group.state)) text = "MPI";
  if (!text && ["sleeping", "io"].includes(group.state))
    text = briefName(library.replace(/^(__GI_)?_*(libc_)?/, ""));
  return {kind: "end", key: `${text} ${stateWords(group)}`, text};
}

function stepsOf(group) {
  const steps = [];
  let call = "";
  let library = "";

  function mark(text) {
    if (steps.at(-1)?.key !== text)
      steps.push({kind: "function", key: text, text});
  }

  for (const frame of framesInsideStart(group.frames)) {
    if (!frame.signal && (frame.layer ?? "application") !== "application") {
      if (frame.guessed) continue;
      call = call || (MPI_ENTRY.exec(frame.function)?.[1] ?? "");
      library = library || (frame.function ?? "");
      continue;
    }
    if (call) mark(call);
    call = library = "";
    if (frame.signal)
      mark("(signal)");
    else if (!frame.python && INTERPRETER.test(frame.module))
      mark("Python");
    else
      steps.push(...frameSteps(frame));
  }
  return [...steps, endStep(group, library)];
}

export function readTrail(group, culprits) {
  const ranks = parseRanks(group.ranks);

  return {
    group,
    ranks,
    culprits: commonRanks(ranks, culprits),
    state: stateWords(group),
    steps: stepsOf(group),
  };
}
