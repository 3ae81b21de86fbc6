// Starts the served dashboard: opens the page that the address names, keeps it
// fresh, and says why when it cannot. A page has an element, a title, a
// section, load(), which only asks, and show(what was loaded, overview). It may
// set slow, to be refreshed less often.
import {ApiError, ask} from "./base/api.js";
import {el, patch, printable} from "./base/dom.js";
import {currentPlace} from "./base/route.js";
import {
  dropToken,
  forgetPlace,
  keepPlace,
  takeTokenFromAddress,
  whenTokenChanges
} from "./base/token.js";
import {capital, clockTime} from "./base/words.js";
import {Bar} from "./pages/bar.js";
import {makeGate} from "./pages/gate.js";
import {HISTORY_VIEWS, HistoryPage} from "./pages/history.js";
import {JobPage} from "./pages/job.js";
import {OverviewPage} from "./pages/overview.js";

const LIVE_REFRESH_MS = 4000;
// For what changes seldom, or costs the daemon a search of its store.
const SLOW_REFRESH_MS = 30000;

const bar = new Bar(() => {
  dropToken();
  openPage();
});
const gate = makeGate(openPage);
const trouble = el("div.stack", {role: "status"});
const content = el("div");
const main = el("main.stack", {tabindex: -1}, trouble, gate.element, content);

let page;
let shownAt;
let timer;
// An answer to any but the latest round of questions is dropped.
let latestRound = 0;

function pageAt(place) {
  const [name, subject] = place.path;

  if (subject && ["jobs", "incidents"].includes(name))
    return new JobPage(place);
  if (HISTORY_VIEWS.has(name)) return new HistoryPage(name, refresh);
  return new OverviewPage(refresh);
}

function showGate(error) {
  keepPlace();
  gate.heading.textContent =
      error.message ? "Your link has expired" : "You need a link to see this";
  gate.element.hidden = false;
  content.replaceChildren();
  bar.showViewer(null);
  patch(trouble);
}

function showTrouble({status, message}) {
  const passing = status === 0 || status >= 429;

  // A refused filter is mended on the page itself.
  content.hidden = status === 404 || (passing && !shownAt);
  patch(
      trouble,
      el("p.notice", `${capital(message)}.`, passing && " Trying again.",
         passing && shownAt &&
             ` This is how things stood at ${clockTime(shownAt)}.`,
         status === 404 &&
             [" ", el("a", {href: "#/"}, "See the running jobs.")]));
}

function showPage(loaded, overview) {
  if (!shownAt) forgetPlace();
  shownAt = Date.now();
  content.hidden = false;
  patch(trouble);
  bar.showViewer(overview);
  page.show(loaded, overview);
}

async function refresh() {
  const round = ++latestRound;

  clearTimeout(timer);
  try {
    const answers = await Promise.all([page.load(), ask(["overview"])]);

    if (round !== latestRound) return;
    showPage(...answers);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (round !== latestRound) return;
    if (error.status === 401) return showGate(error);
    showTrouble(error);
  }
  if (document.hidden) return;
  timer = setTimeout(
      refresh,
      page.slow && !trouble.firstChild ? SLOW_REFRESH_MS : LIVE_REFRESH_MS);
}

function openPage() {
  takeTokenFromAddress();
  page = pageAt(currentPlace());
  shownAt = null;
  document.title = printable(`${page.title} · jobpulse`);
  bar.showSection(page.section);
  gate.element.hidden = content.hidden = true;
  content.replaceChildren(page.element);
  patch(trouble, el("p.empty.loading", "Loading…"));
  refresh();
}

document.body.append(bar.element, main);
addEventListener("hashchange", () => {
  openPage();
  main.focus({preventScroll: true});
});
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && gate.element.hidden) refresh();
});
whenTokenChanges(openPage);
openPage();
