// One job's report: the body of its page, served or saved.
import {el, patch} from "../base/dom.js";
import {choices} from "../base/parts.js";
import {clockTime, spaced} from "../base/words.js";
import {ActivityPanel} from "../chart/activity.js";

import {evidencePanels} from "./evidence.js";
import {detailsPanel, jobHeading} from "./facts.js";
import {StackPanel} from "./stacks.js";
import {calmVerdict, incidentVerdict} from "./verdict.js";

export class ReportView {
  // The owner may fill this.tools, beside the heading, and this.extra, below
  // the verdict.
  constructor(signatureLink = (signature) => el("code", signature)) {
    this.signatureLink = signatureLink;
    this.heading = el("div");
    this.tools = el("div.tools");
    this.lead = el("div.stack");
    this.extra = el("div.stack");
    this.stacks = new StackPanel();
    this.activity = new ActivityPanel();
    this.rest = el("div.stack");
    this.element =
        el("div.stack", {hidden: true},
           el("div.heading", this.heading, this.tools), this.lead, this.extra,
           this.stacks.element, this.activity.element, this.rest);
    this.chosen = null;
  }

  // activity may be null.
  show(report, activity) {
    this.report = report;
    this.recorded = activity;
    this.draw();
  }

  // The reader's choice, else the open one, else the latest.
  incident() {
    const {incidents, status} = this.report;
    const withId = (wanted) => incidents.find(({id}) => id === wanted);

    return withId(this.chosen) ?? withId(status?.incident) ?? incidents.at(-1);
  }

  incidentChoices(shown) {
    const options = this.report.incidents.map(
        ({id,
          kind,
          detected}) => [id, `${clockTime(detected)} ${spaced(kind)}`]);

    return choices("Incident", options, shown?.id, (id) => {
      this.chosen = id;
      this.draw();
    });
  }

  draw() {
    const {report} = this;
    const incident = this.incident();

    this.element.hidden = false;
    patch(this.heading, jobHeading(report));
    patch(
        this.lead, this.incidentChoices(incident),
        incident ? incidentVerdict(report, incident) : calmVerdict(report),
        report.notices?.map((notice) => el("p.notice", notice)));
    this.stacks.element.hidden = !incident?.groups.length;
    if (incident)
      this.stacks.show("Stacks", "Open a path to see all its frames", incident);
    this.activity.show(report, this.recorded, incident);
    patch(
        this.rest, incident && evidencePanels(report, incident),
        detailsPanel(report, incident, this.signatureLink));
  }
}
