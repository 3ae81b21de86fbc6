// What a job is, and where and how it ran.
import {el} from "../base/dom.js";
import {clipped, factList, panel} from "../base/parts.js";
import {nodeList} from "../base/sets.js";
import {
  count,
  duration,
  localTime,
  secondsBetween,
  userOf
} from "../base/words.js";

// A batch job's command is only the scheduler's copy of its script.
export function jobName(job) {
  return job.name ?? job.command ?? "";
}

// "step 120, phase "output" for 3 min", of a status or an incident.
export function stepWords({step, phase}) {
  return [
    step !== undefined && `step ${step}`,
    phase && `phase "${phase.name}" for ${duration(phase.seconds)}`,
  ].filter(Boolean)
      .join(", ");
}

function endingWords({started, ended, exit_code, signal}) {
  if (!ended) return "";
  return (started ? `ran ${duration(secondsBetween(started, ended))}` :
                    "ended") +
      (signal ? `, ended by ${signal}` : "") +
      (Number.isInteger(exit_code) ? `, exit code ${exit_code}` : "");
}

export function jobHeading({job, status, worlds = []}) {
  const ranks = status?.ranks || Math.max(0, ...worlds.map(({size}) => size));
  const facts = [
    job.user ? `user ${job.user}` : userOf(job),
    job.attempt > 0 && `attempt ${job.attempt}`,
    ranks > 0 && count(ranks, "rank"),
    job.nodes.length > 0 && `on ${nodeList(job.nodes)}`,
    job.started && `started ${localTime(job.started)}`,
    endingWords(job),
    status && stepWords(status),
  ];

  return [
    el("h1", `Job ${job.id} `, el("span.faint", clipped(jobName(job)))),
    el("p.faint", facts.filter(Boolean).join(" · ")),
  ];
}

// incident may be null. signatureLink makes an element of a signature.
export function detailsPanel({job, worlds = []}, incident, signatureLink) {
  const context = incident?.context ?? worlds.at(-1) ?? {};
  const code = (text) => text && el("code", text);

  return panel("Details", factList([
                 ["Command", code(job.command)],
                 ["Directory", code(job.directory ?? context.directory)],
                 ["Executable", code(context.executable)],
                 ["MPI library", code(context.mpi_library)],
                 ["Waits in", code(incident?.transport)],
                 ["Cluster", job.cluster],
                 ["Partition", job.partition],
                 ["Nodes", nodeList(job.nodes, 40)],
                 ["Watched by", (incident ?? context).rung],
                 ["Reached", incident && stepWords(incident)],
                 ["Signature", incident && signatureLink(incident.signature)],
               ]));
}
