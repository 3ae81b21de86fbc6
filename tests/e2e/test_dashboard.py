"""The dashboard and the saved page, in Chromium. The tests share a browser,
and a daemon with a made-up past."""
import contextlib
import http.client
import http.server
import json
import os
import pwd
import re
import signal
import subprocess
import threading
import types

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import crowd, past, tree
from harness.browser import Browser
from harness.mpi import MPIS
from harness.process import wait_until
from harness.report import parse_as, parse_report
from harness.sandbox import Sandbox
from harness.services import Services

SYMBOL = "<img>\x1b[2J\x07"
OTHER = pwd.getpwnam("daemon")
ROW = "[aria-label='Merged stacks'] .row"
CROWD_HOUR = 99


def past_jobs(uid):
    """60 stalls, all on n17, among healthy runs elsewhere."""
    stall = past.incident(culprit_ranks="0", culprit_nodes=["n17"])
    return [*(past.job(hour, uid, ["n17"], stall) for hour in range(60)),
            *(past.job(hour, uid, ["n18"]) for hour in range(100, 220)),
            crowd.job(CROWD_HOUR, uid)]


@pytest.fixture(scope="module")
def site(stage, bin_directory):
    sandbox = Sandbox(stage, bin_directory, "ordinary")
    try:
        services = Services(sandbox)
        past.write_database(services.database,
                            past_jobs(sandbox.account.pw_uid))
        sandbox.give(services.database)
        services.start_daemon()
        services.start_agent("--job-id", "42")
        browser = Browser(sandbox.tmp)
        yield types.SimpleNamespace(
            sandbox=sandbox, services=services, browser=browser)
        browser.close()
    finally:
        sandbox.close()


@pytest.fixture
def browser(site):
    """Signed in. A test fails on any complaint that it has not taken."""
    site.browser.driver.get(site.services.web_link()["link"])
    site.browser.wait_for(".viewer", "Sign out")
    site.browser.complaints()
    yield site.browser
    assert site.browser.complaints() == []
    assert site.browser.run("return document.images.length") == 0


def go(browser, place):
    browser.run("location.hash = arguments[0]", place)


def refresh(browser):
    """Has the page ask again now, and waits until it has the answers."""
    script = ("return performance.getEntriesByType('resource')"
              ".filter(e => e.name.includes('api/v1/')).length")
    browser.run("performance.clearResourceTimings();"
                "document.dispatchEvent(new Event('visibilitychange'))")
    wait_until(lambda: browser.run(script) >= 3, "the answers")


def save(site, job):
    path = site.sandbox.directory / f"{job}.html"
    saved = site.sandbox.jobpulse("show", job, "--html", path)
    assert (saved.status, saved.stdout, saved.stderr) == (0, "", "")
    return path


@pytest.fixture(scope="class")
def incident(site, programs):
    """Of job 42, whose rank 0 is stopped half-way through a checkpoint."""
    sandbox, mpi = site.sandbox, MPIS["mpich"]
    program = sandbox.directory / "<b>saver"
    subprocess.run(["objcopy", f"--redefine-sym=main={SYMBOL}",
                    programs.build("saver.c", mpi, ["-g0"]), program],
                   check=True)
    job = sandbox.start(["nice", *mpi.launch(2, program, "renamed", "hang")])
    job.wait_for_stdout("hanging")
    os.kill(job.rank_pid(0), signal.SIGSTOP)
    yield site.services.await_row(
        "incidents", "the hang",
        lambda row: (row["size"], row["kind"]) == (2, "rank_stuck"))
    for pid in *tree.descendants(job.pid), job.pid:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@pytest.mark.usefixtures("incident")
class TestWithAHungJob:
    def test_the_overview_leads_to_the_culprit(self, browser):
        assert "token" not in browser.driver.current_url
        browser.wait_for(".tile.alarm", "1 hung")
        browser.find("tbody a", "42").send_keys(Keys.ENTER)

        verdict = browser.wait_for(".verdict", "rank stuck")
        assert re.match(r"Hung for \d+ s", verdict)
        assert "Culprit Rank 0 on n1" in verdict and "Next step" in verdict
        root, culprit, waiter = browser.texts(ROW)
        assert root.startswith("<img>") and root.endswith("2 ranks")
        assert "stopped" in culprit and "look here" in culprit
        assert "MPI_Recv" in waiter and "look" not in waiter
        assert "checkpoint" in browser.wait_for(".legend", "stopped")
        browser.wait_for(".legend", "files, pipes, sockets")
        browser.wait_for(".panel", "Partial file")
        browser.wait_for(".facts", "/<b>saver")

        browser.find("button", "Take stacks now").click()
        assert "MPI_Recv" in browser.wait_for(".stacks", "Taken on request")

    def test_the_keyboard_keeps_its_place_in_a_refresh(self, browser):
        go(browser, "#/jobs/42")
        browser.wait_for(".legend", "stopped")
        browser.find("button", "Take stacks now").send_keys(Keys.TAB)
        browser.press(Keys.END, Keys.ARROW_RIGHT, Keys.ARROW_DOWN)
        browser.wait_for(".row.library", "libmpich")
        before = browser.focused(), browser.texts(ROW)
        refresh(browser)
        assert (browser.focused(), browser.texts(ROW)) == before
        browser.press(Keys.ARROW_LEFT, Keys.ARROW_LEFT)
        assert len(browser.texts(ROW)) == 3

        browser.find("canvas").send_keys(Keys.END)
        browser.wait_for(".read-out", "Rank 0: stopped")
        browser.press(Keys.ARROW_DOWN)
        browser.wait_for(".read-out", "Rank 1: waiting")

    @pytest.mark.skipif(
        os.getuid() != 0 and os.environ.get("CI") != "true",
        reason="acts as several users, which needs pytest to be root")
    def test_another_users_token_shows_nothing(self, site, browser, incident):
        site.sandbox.tmp.parent.chmod(0o755)
        browser.driver.get(site.services.web_link(
            user=OTHER.pw_uid, group=OTHER.pw_gid, extra_groups=[])["link"])
        browser.wait_for(".empty", "No job is running")
        for place, words in [
                ("jobs/42", "no such job"), ("incidents", "No incident"),
                (f"incidents/{incident['id']}", "no such incident"),
                ("nodes", "No node"), ("signatures", "No incident")]:
            go(browser, f"#/{place}")
            browser.wait_for("main", words)
            assert browser.texts(".verdict, tbody tr") == []
        assert all("404" in each for each in browser.complaints())

    def test_its_saved_page_needs_no_network(self, site, browser):
        browser.driver.get(save(site, "42").as_uri())
        browser.wait_for(".verdict", "Rank 0 on n1")
        browser.wait_for(".legend", "stopped")
        browser.find(ROW, "waiting").click()
        browser.wait_for(".row.library", "libmpich")
        assert browser.run(
            "return performance.getEntriesByType('resource')") == []


def test_the_theme_follows_the_system_until_one_is_chosen(browser):
    def is_dark():
        colour = browser.run("return getComputedStyle(document"
                             ".documentElement).backgroundColor")
        return int(re.search(r"\d+", colour)[0]) < 128

    browser.prefer("dark")
    wait_until(is_dark, "the dark theme")
    browser.find(".theme", "system").click()
    browser.driver.refresh()
    browser.wait_for(".theme", "light")
    assert not is_dark()
    browser.prefer("light")
    browser.find(".theme").click()
    assert is_dark()
    browser.find(".theme").click()
    wait_until(lambda: not is_dark(), "the system's theme")


def test_the_history_is_paged_filtered_and_grouped(browser):
    go(browser, "#/incidents")
    browser.wait_for(".pager", "1–50")
    browser.find("button", "Next").click()
    browser.wait_for(".pager", "51–")
    browser.find("input[name=node]").send_keys("n18", Keys.ENTER)
    browser.wait_for(".empty", "No incident is on record with these filters")
    assert browser.driver.current_url.endswith("#/incidents?node=n18")

    go(browser, "#/signatures")
    browser.wait_for("tbody tr", "60 of 180 runs")
    browser.find(".tabs a", "By node").click()
    assert browser.wait_for("tbody tr", "stands out").startswith("n17")


def test_an_alerts_link_opens_in_a_new_tab_or_waits_for_a_token(site, browser):
    link = f"{site.services.web_url}#/incidents/7"
    first = browser.driver.current_window_handle
    browser.driver.switch_to.new_window("tab")
    browser.driver.get(link)
    browser.wait_for(".verdict", "Rank 0 on n17")
    browser.find("button", "Sign out").click()
    assert "jobpulse web" in browser.wait_for(".gate", "You need a link")
    assert browser.texts(".verdict") == []
    browser.driver.close()
    browser.driver.switch_to.window(first)

    browser.driver.get(link)
    browser.find(".gate input").send_keys("stale", Keys.ENTER)
    browser.wait_for(".gate", "expired")
    browser.driver.get(site.services.web_link()["link"])
    browser.wait_for(".verdict", "Rank 0 on n17")
    assert browser.driver.current_url == link
    assert all("401" in each for each in browser.complaints())


@pytest.mark.full
def test_a_report_of_100000_ranks_stays_short_and_stays_text(browser):
    go(browser, f"#/jobs/j{CROWD_HOUR}")
    browser.wait_for(".verdict", "Rank 77777 on c2430")
    rows = browser.texts(ROW)
    assert len(rows) == 14 and rows[0].endswith("100,000 ranks")
    assert "look here" in rows[1] and "244 more paths" in rows[-1]
    for selector in "h1", ".summary", ".verdict dd", "tbody tr", ".facts":
        browser.wait_for(selector, "<img src=x onerror=alert(1)>")
    page, = browser.texts("main")
    for words in ("MPI_Recv from rank 77777, tag 7", "MPI_Send to rank 0",
                  "MPI_Allreduce #9", "/scratch lustre blocks 90 s",
                  "(192.0.2.2) 2 KiB", "symbol_error 12", "the disk is full"):
        assert words in page
    browser.find(ROW, "more paths").click()
    assert len(browser.texts(ROW)) == 14 + 244
    for width in 400, 1280:
        browser.resize(width, 900)
        assert not browser.overflows()


def test_a_saved_page_draws_100000_ranks_and_keeps_text_text(site, browser):
    path = save(site, f"j{CROWD_HOUR}")
    page = path.read_text()
    embedded = re.search(r'id="data">(.*?)</script>', page)[1]
    data = json.loads(embedded)
    crowd.add_history(data)
    parse_report(json.dumps(data["report"]))
    parse_as("activity", json.dumps(data["activity"]))
    path.write_text(page.replace(
        embedded, json.dumps(data).replace("<", "\\u003c")))

    browser.driver.get(path.as_uri())
    browser.wait_for("h1", crowd.AS_SHOWN)
    assert "\x1b" not in browser.run(
        "return document.querySelector('main').outerHTML")
    canvas = browser.find("canvas")
    browser.run("arguments[0].scrollIntoView({block: 'center'})", canvas)
    ActionChains(browser.driver).move_to_element_with_offset(
        canvas, -200, -100).perform()
    assert "calls/s" in browser.wait_for(".read-out", ": advancing")
    ActionChains(browser.driver).move_to_element(
        browser.find(".legend")).perform()
    canvas.send_keys(Keys.END)
    browser.wait_for(".read-out", "Ranks 77343-78124: computing")
    browser.find("button", "Last 4 min").click()
    assert "advancing" not in browser.wait_for(".legend", "computing")
    browser.find("summary", "3 events").click()
    browser.wait_for("tbody tr", "death rank 9 on c0000 (SIGKILL)")
    browser.find("button", "job idle").click()
    browser.wait_for(".verdict.good", "resolved")


def test_an_own_run_is_saved_or_the_reason_is_given(site, browser):
    sandbox = site.sandbox
    run = sandbox.watch(["true", "</script><img src=x>"]).report["job"]["id"]
    browser.driver.get(save(site, run).as_uri())
    browser.wait_for("h1", "</script><img src=x>")
    browser.wait_for(".verdict", "No ranks were found")

    refused = sandbox.jobpulse("show", run, "--html", "missing/page.html")
    assert refused.status == 1
    assert "cannot write the page to 'missing/page.html'" in refused.stderr
    for more in ("--json", "-"), ("--format", "dot"):
        assert sandbox.jobpulse("show", run, "--html", "-", *more).status == 2


@pytest.mark.full
def test_it_works_under_a_proxys_sub_path(site, browser):
    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/hpc/jobs/"):
                return self.send_error(404)
            daemon = http.client.HTTPConnection("127.0.0.1",
                                                site.services.web_port)
            daemon.request("GET", self.path.removeprefix("/hpc/jobs"),
                           headers=self.headers)
            answer = daemon.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_port}/hpc/jobs/"
        browser.driver.get(f"{url}#token={site.services.web_link()['token']}")
        browser.find("nav a", "History").click()
        browser.wait_for("tbody tr", "collective stall")
        assert browser.driver.current_url == f"{url}#/incidents"
        browser.driver.get("about:blank")
        proxy.shutdown()


@pytest.mark.full
def test_the_page_outlasts_the_daemon(site, browser):
    """This ends the shared daemon, so it comes last."""
    go(browser, "#/jobs/j3")
    browser.wait_for(".verdict", "collective stall")
    site.services.daemon.popen.terminate()
    site.services.daemon.wait()
    browser.run("document.dispatchEvent(new Event('visibilitychange'))")
    browser.wait_for(".notice", "does not answer. Trying again. This is how")
    assert browser.texts(".verdict") != []
    assert all("ERR_CONNECTION" in each for each in browser.complaints())
