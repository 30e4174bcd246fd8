"""The rig drives a `watchkeeper serve` that polls through a proxy, and checks what it stores."""

import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from collectors.fields import to_micros
from tests.lab.crds import loose_crd
from tests.lab.processes import wait_for
from tests.lab.product import PASSWORD
from tests.lab.writer import FLIPPED, POLICY_CRD

CRDS = POLICY_CRD, loose_crd("config.openshift.io/v1", "ClusterOperator", "Cluster")
# The writer changes the objects of these sources. All but the operators are followed by a watch.
SOURCES = "events", "policies", *FLIPPED
FOLLOWED = "events", "policies", "nodes"
WATCHES = f"watch ({'|'.join(FOLLOWED)})"
WRITTEN = f"name IN {SOURCES} AND cluster_id = 1"
JOB_TIMES = "lease_until", "queued_at"


class Rig:
    def __init__(self, kube, proxy, product, server):
        self.kube, self.proxy, self.product, self.server = kube, proxy, product, server
        self.cookies = CookieJar()
        self.browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))
        self.submit("/login/", username="admin", password=PASSWORD)

    def page(self, path, data=None):
        with self.browser.open(self.product.url + path, data, timeout=90) as response:
            return response.read().decode()

    def assert_shown(self, path, text):
        """A plain assert would print the whole page."""
        __tracebackhide__ = True
        if text not in self.page(path):
            pytest.fail(f"{path} doesn't show {text!r}")

    def submit(self, path, **fields):
        self.page(path)
        token = next(cookie.value for cookie in self.cookies if cookie.name.endswith("csrftoken"))
        return self.page(path, urlencode({"csrfmiddlewaretoken": token, **fields}).encode())

    def sql(self, statement, *values):
        file = self.product.folder / "data" / "watchkeeper.sqlite3"
        with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as database:
            return database.execute(statement, values).fetchall()

    def ask(self):
        """Make the sources due, as "Poll now" does, so that no test waits for a back-off."""
        now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
        self.sql(f"UPDATE clusters_source SET due_at = ? WHERE {WRITTEN}", now)
        self.sql("UPDATE clusters_visit SET due_at = ? WHERE cluster_id = 1", now)
        return now

    def poll(self, among=SOURCES):
        """Poll the sources afresh, and return the outcomes among some of them."""
        asked = self.ask()
        times = asked, to_micros(datetime.fromisoformat(f"{asked}Z"))
        quiet = "SELECT json_extract(quiet, '$.' || name || '[0]') FROM clusters_visit"
        is_done = f"(last_attempt >= ? OR ({quiet} WHERE cluster_id = 1) >= ?)"
        query = f"SELECT name, outcome FROM clusters_source WHERE {WRITTEN} AND {is_done}"
        self.server.wait_until(
            lambda: len(self.sql(query, *times)) == len(SOURCES), "the polls to end"
        )
        return {outcome for name, outcome in self.sql(query, *times) if name in among}

    def errors(self):
        sources = self.product.items("clusters")[0]["sources"]
        return [each["error"] for each in sources if each["name"] in FOLLOWED]

    @contextmanager
    def paused(self):
        self.sql("UPDATE clusters_cluster SET paused = 1")
        wait_for(
            lambda: (
                not self.sql("SELECT 1 FROM clusters_visit WHERE cluster_id = 1 AND lease > ''")
            ),
            what="the running polls to end",
        )
        try:
            yield
        finally:
            self.sql("UPDATE clusters_cluster SET paused = 0")

    def let_pass(self, seconds):
        """Move the leases and the marks of the queue back, as if this much time had passed."""
        for job in ("clusters_visit", "findings_assessor", "notifications_rule"):
            earlier = (f"{it} = datetime({it}, '-{seconds} seconds')" for it in JOB_TIMES)
            self.sql(f"UPDATE {job} SET {', '.join(earlier)}")

    def gaps(self):
        """Other sources are polled seldom, and may only now notice an earlier test's fault."""
        found = {source for (source,) in self.sql("SELECT source FROM clusters_gap")}
        return found & set(SOURCES)

    def lost(self, writer):
        """Stop the writer, catch up, and return the sources that lost changes inside a gap.

        A loss outside any gap fails the test.
        """
        writer.stop()
        wait_for(lambda: self.poll() == {"ok"}, what=f"good polls (see {self.server.log})")
        missing = {"events": self._lost_events(writer), "policies": self._lost_entries(writer)}
        missing |= {source: writer.lost_flips(self.product, source) for source in FLIPPED}
        for source, steps in missing.items():
            gaps = self.sql('SELECT start, "end" FROM clusters_gap WHERE source = ?', source)
            silent = [it for it in steps if not _touches_any(writer.span_of(it), gaps)]
            assert not silent, f"{source} lost these steps outside any gap: {silent}"
        if not any(missing.values()):
            assert not (wrong := writer.differences(self.product)), wrong
        return {source for source, steps in missing.items() if steps}

    def _lost_events(self, writer):
        items = self.product.items("events", cluster="lab", namespace=writer.namespace)
        stored = {item["name"]: item["count"] for item in items}
        assert len(stored) == len(items), "an event is stored twice"
        assert all(count <= writer.counts[name] for name, count in stored.items()), "a count grew"
        # One statement reads both, so that no poll can come between them.
        [(rolled_up, counted)] = self.sql(
            "SELECT (SELECT sum(occurrences) FROM events_hourtotal WHERE cluster_id = 1),"
            " (SELECT sum(count) FROM events_event WHERE cluster_id = 1)"
        )
        assert rolled_up == counted, f"the rollup has {rolled_up}, and the events {counted}"
        short = [name for name, count in writer.counts.items() if stored.get(name) != count]
        return [writer.last_step[name] for name in short]

    def _lost_entries(self, writer):
        stored = self.sql(
            "SELECT time, text FROM policies_complianceevent AS event"
            " JOIN policies_template AS template ON template.id = template_id"
            " JOIN policies_message AS message ON message.id = event.message_id"
            " WHERE managed_cluster = ? AND event.cluster_id = 1",
            writer.namespace,
        )
        written = {
            (to_micros(time), text): turn for turn, (time, text) in enumerate(writer.history)
        }
        assert len(stored) == len(written.keys() & stored), "an entry is doubled or made up"
        return [written[entry] for entry in written.keys() - stored]


def _touches_any(span, gaps):
    began, ended = map(to_micros, span)
    return any(start <= ended and began <= end for start, end in gaps)
