// Starts the page that `jobpulse show --html` saves. That page holds this
// module and all that it imports as one script, so their top-level names must
// differ.
import {el, printable} from "./base/dom.js";
import {themeSwitch} from "./base/theme.js";
import {localTime} from "./base/words.js";
import {ReportView} from "./report/report.js";

function showSavedPage({report, activity, saved}) {
  const view = new ReportView();

  document.title = printable(`Job ${report.job.id} · jobpulse`);
  document.getElementById("unstarted")
      .replaceWith(
          el("header.bar", el("span.brand", "jobpulse"),
             el("span.faint.grow", `saved ${localTime(saved)}`), themeSwitch()),
          el("main", view.element));
  view.show(report, activity);
}

showSavedPage(JSON.parse(document.getElementById("data").textContent));
