// The page of a job, or of one incident in it.
import {ApiError, ask} from "../base/api.js";
import {el} from "../base/dom.js";
import {jobPlace, placeOf} from "../base/route.js";
import {ReportView} from "../report/report.js";

import {Dump} from "./dump.js";

function linkSignature(signature) {
  return el(
      "a", {href: placeOf(["incidents"], {signature})}, el("code", signature));
}

// Null if the daemon refuses: a report is worth showing without it.
async function activityOf({id, attempt, uid}) {
  try {
    return await ask(["jobs", id, "activity"], {attempt, user: uid});
  } catch (error) {
    if (error instanceof ApiError && error.status > 401) return null;
    throw error;
  }
}

export class JobPage {
  // path is ["jobs", ID] or ["incidents", N].
  constructor({path, query: {attempt, user}}) {
    const ofJob = path[0] === "jobs";

    this.title = `${ofJob ? "Job" : "Incident"} ${path[1]}`;
    this.section = ofJob ? "Jobs" : "History";
    this.request = [path, ofJob ? {attempt, user} : {}];
    this.view = new ReportView(linkSignature);
    this.dump = new Dump(this.view.extra);
    this.wholeJob = el("a", {hidden: ofJob}, "The whole job");
    this.view.tools.append(this.dump.remark, this.wholeJob, this.dump.button);
    this.element = this.view.element;
  }

  async load() {
    const report = await ask(...this.request);
    return [report, await activityOf(report.job)];
  }

  show([report, activity]) {
    this.slow = Boolean(report.job.ended);
    this.wholeJob.href = jobPlace(report.job);
    this.dump.aimAt(report.job.ended ? null : report.job);
    this.activity = activity ?? this.activity;
    this.view.show(report, this.activity);
  }
}
