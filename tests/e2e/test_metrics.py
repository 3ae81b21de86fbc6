"""/metrics, the example rules and the Grafana dashboard, on real Prometheus;
and exported stacks, on real Graphviz."""
import json
import re
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

from harness.mpi import MPIS
from harness.pace import EAGER
from harness.process import wait_until
from harness.services import free_port

EXAMPLES = Path(__file__).resolve().parents[2] / "etc" / "prometheus"
RULES = EXAMPLES / "jobpulse.rules.yml"
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    with LOOPBACK.open(url, timeout=30) as reply:
        return reply.read().decode()


class Prometheus:
    def __init__(self, sandbox, target_port):
        address = f"127.0.0.1:{free_port()}"
        settings = sandbox.write("prometheus.yml", json.dumps({
            "global": {"scrape_interval": "1s"},
            "rule_files": [str(sandbox.write("rules.yml", RULES.read_text()))],
            "scrape_configs": [{"job_name": "jobpulse", "static_configs": [
                {"targets": [f"127.0.0.1:{target_port}"]}]}]}))
        self._url = f"http://{address}/api/v1/"
        sandbox.start(["prometheus", f"--config.file={settings}",
                       f"--storage.tsdb.path={sandbox.tmp}/tsdb",
                       f"--web.listen-address={address}"]
                      ).wait_for_stderr("Server is ready")

    def ask(self, path, **parameters):
        return json.loads(fetch(
            f"{self._url}{path}?{urllib.parse.urlencode(parameters)}"))["data"]

    def values(self, expression):
        return [float(each["value"][1])
                for each in self.ask("query", query=expression)["result"]]


def grafana_queries():
    """By the panel's title, with the variables filled in."""
    panels = json.loads((EXAMPLES / "grafana.json").read_text())["panels"]
    variables = {"instance": ".*", "__range": "1h", "__range_s": "3600",
                 "__rate_interval": "1m"}
    return {panel["title"]: re.sub(r"\$(\w+)", lambda m: variables[m[1]],
                                   panel["targets"][0]["expr"])
            for panel in panels}


def series_of(text):
    return {line.rpartition(" ")[0] for line in text.splitlines()
            if not line.startswith("#")}


def check_exports(sandbox):
    folded = sandbox.jobpulse("stacks", "42", "--format", "folded").stdout
    assert sorted(re.findall(r"^main;.*?(MPI_\w+) at .* (\d)$", folded, re.M)
                  ) == [("MPI_Allreduce", "2"), ("MPI_Finalize", "1")]
    graph = sandbox.jobpulse("show", "42", "--format", "DOT").stdout
    picture = subprocess.run(["dot", "-Tsvg"], input=graph, text=True,
                             capture_output=True, check=True)
    assert "MPI_Finalize" in picture.stdout and not picture.stderr


def test_prometheus_sees_a_hang(sandbox, services, programs):
    mpi = MPIS["mpich"]
    prometheus = Prometheus(sandbox, services.web_port)
    services.configure(**EAGER, webhooks={
        "down": {"url": f"http://127.0.0.1:{free_port()}/secret"}})
    services.start_daemon()
    idle = fetch(services.web_url + "metrics")
    services.start_agent("--job-id", "42")
    sandbox.start(mpi.launch(3, programs.build("short_loop.c", mpi)))
    wait_until(lambda: prometheus.values("jobpulse_webhook_failures > 0"),
               "a scrape that follows the failed alert")
    check_exports(sandbox)

    text = fetch(services.web_url + "metrics")
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True,
                   check=True)
    assert series_of(text) == series_of(idle)
    assert "secret" not in text
    for expression, value in {
            'jobpulse_ranks{state="hung"}': 3,
            'jobpulse_open_incidents{kind="collective_mismatch"} > 0': 1,
            'jobpulse_incidents_total{kind="collective_mismatch"}': 1,
            "sum(jobpulse_incidents_total)": 1}.items():
        assert prometheus.values(expression) == [value]

    queries = grafana_queries()
    shown = {title: prometheus.values(each) for title, each in queries.items()}
    for title in "Hung jobs", "Running jobs", "Agents", "Failing web hooks":
        assert shown[title] == [1]
    assert shown["Longest hang"][0] >= 1
    [group] = prometheus.ask("rules")["groups"]
    used = " ".join([*queries.values(),
                     *(rule["query"] for rule in group["rules"])])
    assert set(re.findall(r"\b(?:jobpulse|process)_\w+", used)) <= {
        each.partition("{")[0] for each in series_of(text)}


def test_the_rules_fire_when_they_should(tmp_path):
    """Each gets ten healthy minutes, and then its fault."""
    faults = {
        "JobpulseDown": ('up{job="jobpulse"}', 1, 0),
        "JobpulseHangLeftRunning": ("jobpulse_longest_hang_seconds", 60, 1000),
        "JobpulseStorageStalls": ('jobpulse_open_incidents{kind="io_stall"}',
                                  1, 3),
        "JobpulseAgentsMissing": ("jobpulse_agents", 100, 80),
        "JobpulseWebhookFailing": ("jobpulse_webhook_failures", 0, 2),
        "JobpulseStoreFailing": ("jobpulse_store_backlog", 5, 2000),
    }
    assert set(faults) == set(re.findall(r"alert: (\w+)", RULES.read_text()))
    count = 'count(ALERTS{{alertstate="firing",alertname="{}"}}) or vector(0)'
    (tmp_path / "tests.yml").write_text(json.dumps({
        "rule_files": [str(RULES)],
        "tests": [{
            "interval": "1m",
            "input_series": [{"series": series,
                              "values": f"{good}+0x10 {bad}+0x20"}],
            "promql_expr_test": [
                {"expr": count.format(alert), "eval_time": time,
                 "exp_samples": [{"labels": "{}", "value": firing}]}
                for time, firing in (("10m", 0), ("25m", 1))],
        } for alert, (series, good, bad) in faults.items()]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "tests.yml"],
                   check=True)
