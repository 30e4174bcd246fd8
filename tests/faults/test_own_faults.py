"""Watchkeeper is killed, out of disk or fed odd values while a writer keeps changing things."""

import os
import resource
import signal
from contextlib import closing
from datetime import UTC, datetime

from tests.events.fixtures import event
from tests.faults.rig import FOLLOWED, WATCHES
from tests.lab import proxy as faults
from tests.lab.processes import wait_for
from tests.lab.receivers import Webhook
from tests.policies.objects import BAD, policy
from tests.test_serve import is_running, worker_of


def test_a_worker_killed_mid_page_loses_nothing(kube, proxy, rig, writer):
    with proxy.showing(faults.stall, on="continue events") as stalled:
        with rig.paused():
            writer.advance()
            kube.compact()  # so the next poll lists
        rig.ask()
        stalled.wait_until_hit()
        wait_for(lambda: rig.sql("SELECT 1 FROM clusters_source WHERE cursor LIKE '%next_page%'"))
        os.kill(worker := worker_of(rig.server), signal.SIGKILL)
        wait_for(lambda: not is_running(worker))
    proxy.seen.clear()
    rig.let_pass(20)
    wait_for(lambda: "watch events" in proxy.seen, what="the next worker to carry on, unasked")
    assert "list events" not in proxy.seen
    assert (rig.lost(writer), rig.gaps()) == (set(), set())


def test_a_worker_killed_while_sending_repeats_only_the_message_in_flight(rig):
    def hold_the_second(payload):
        if payload["title"] == "two":
            webhook.released.wait()
        return 200

    with closing(Webhook()) as webhook:
        webhook.answer = hold_the_second
        rule = {"name": "hook", "destination": webhook.url, "kind": "events", "severity": "error"}
        rule |= {"events": "reason=Never", "quiet_minutes": 1, "digest_hour": 0, "hourly_cap": 9}
        rig.submit("/admin/notifications/rule/add/", **rule)
        rig.sql(
            "INSERT INTO notifications_message (rule_id, title, body, level, is_test, written_at,"
            " send_at, attempts, error, is_set_aside) SELECT rule.id, value, 'Text.', 'info', 0,"
            " started_at, started_at, 0, '', 0 FROM notifications_rule AS rule, json_each(?)",
            '["one", "two", "three"]',
        )
        rig.sql("UPDATE notifications_rule SET due_at = datetime('now')")
        wait_for(lambda: len(webhook.attempts) == 2)
        os.kill(worker := worker_of(rig.server), signal.SIGKILL)
        wait_for(lambda: not is_running(worker))
        webhook.released.set()
        rig.let_pass(20)
        wait_for(lambda: not rig.sql("SELECT 1 FROM notifications_message WHERE sent_at IS NULL"))
        rig.sql("UPDATE notifications_rule SET paused = 1")
    assert webhook.titles == ["one", "two", "two", "three"]


def test_serve_killed_mid_watch_loses_nothing(proxy, rig, writer):
    worker = worker_of(rig.server)
    with proxy.showing(faults.stall, on=WATCHES) as stalled:
        rig.ask()
        wait_for(lambda: stalled.hits == len(FOLLOWED))
        rig.server.stop()
        wait_for(lambda: not is_running(worker))
    writer.advance()
    rig.let_pass(20)
    rig.server.start()
    rig.server.wait_until(rig.product.is_up)
    assert (rig.lost(writer), rig.gaps()) == (set(), set())
    assert rig.sql("PRAGMA integrity_check") == [("ok",)]


def limit_files(pid, size):
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_full_disk_leaves_pages_readable_and_loses_nothing(proxy, rig, writer):
    processes = rig.server.child.pid, worker_of(rig.server)
    assert rig.poll() == {"ok"}
    assert rig.product.token
    try:
        with proxy.showing(faults.stall, on=WATCHES) as stalled:
            rig.ask()
            wait_for(lambda: stalled.hits == len(FOLLOWED))
            rig.sql("UPDATE dashboard_token SET last_used_at = NULL")  # so its use is noted again
            for pid in processes:
                limit_files(pid, 0)
            # Until the disk was full, the first half of the reply could still be stored.
            before = rig.product.items("events", namespace=writer.namespace)
            assert before
        writer.advance(30)
        assert rig.product.items("events", namespace=writer.namespace) == before
        rig.assert_shown("/", "lab")
        rig.let_pass(20)  # The command would wait for the lease of the visit that failed.
        done = rig.product.run("poll", code=1, preexec_fn=lambda: limit_files(0, 0))
        assert "database" in done.stderr
        assert "Traceback" not in done.stderr
    finally:
        for pid in processes:
            limit_files(pid, resource.RLIM_INFINITY)
    rig.let_pass(20)
    assert (rig.lost(writer), rig.gaps()) == (set(), set())
    assert rig.sql("PRAGMA integrity_check") == [("ok",)]


def test_a_cluster_deleted_mid_poll_leaves_no_row_and_harms_no_other(kube, proxy, rig, writer):
    def rows():
        tables = rig.sql(
            "SELECT tables.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS its"
            " WHERE tables.type = 'table' AND its.name = 'cluster_id'"
        )
        return [t for (t,) in tables if rig.sql(f"SELECT 1 FROM {t} WHERE cluster_id = ?", doomed)]

    assert rig.poll() == {"ok"}
    with proxy.showing(faults.stall, on="continue events") as stalled:
        file = kube.kubeconfig(name="doomed", url=proxy.url)
        rig.product.run("connect", "--kubeconfig", file)
        ((doomed,),) = rig.sql("SELECT id FROM clusters_cluster WHERE name = 'doomed'")
        stalled.wait_until_hit()
        # The next page is asked for while the first is still being stored.
        wait_for(lambda: "events_event" in rows())
        rig.submit(f"/admin/clusters/cluster/{doomed}/delete/", post="yes")
        assert [each["name"] for each in rig.product.items("clusters")] == ["lab"]
        wait_for(lambda: not rig.sql("SELECT 1 FROM clusters_cluster WHERE id = ?", doomed))
    wait_for(lambda: "cluster=doomed visit: stopped, as it was deleted" in rig.server.output)
    assert rows() == []
    assert (rig.lost(writer), rig.gaps()) == (set(), set())


MESSAGES = {"nul": "a\0b", "surrogate": "a<surrogate>b", "megabyte": "many words " * 100_000}
YEARS = {"year-1": "0001-01-01T00:00:01Z", "year-9999": "9999-12-31T23:59:59Z"}


def odd_objects(namespace):
    now = datetime.now(UTC)
    for name, text in MESSAGES.items():
        yield event(name, namespace, now, message=text)
        yield policy([(now, f"{BAD} {text}")], f"odd.{name}", namespace)
    for name, time in YEARS.items():
        yield event(name, namespace, firstTimestamp=time, lastTimestamp=time, count=3)
        replica = policy([(now, BAD)], f"odd.{name}", namespace)
        replica["status"]["details"][0]["history"][0].update(lastTimestamp=time, eventName=name)
        yield replica


def test_odd_texts_and_times_are_stored_and_lose_nothing_beside_them(kube, proxy, rig, writer):
    """Go mends a lone surrogate as it decodes one, so only the proxy can send it."""
    mangle = faults.rewritten(lambda body: body.replace(rb"\u003csurrogate\u003e", rb"\ud800"))
    began, namespace = datetime.now(UTC), kube.namespace("odd")
    with proxy.showing(mangle, on="(watch|list|continue) (events|policies)"):
        for item in odd_objects(namespace):
            kube.call("POST", kube.path_of(item).rpartition("/")[0], item)
        assert rig.lost(writer) == set()
        watched = rig.product.items("events", namespace=namespace)
        with rig.paused():  # A running poll would write its cursor back.
            rig.sql("UPDATE clusters_source SET cursor = '{}'")
        assert rig.lost(writer) == set()
    assert rig.product.items("events", namespace=namespace) == watched

    events = {item["name"]: item for item in watched}
    assert events["nul"]["message"] == events["surrogate"]["message"] == "a\ufffdb"
    assert events["megabyte"]["message"].endswith("[cut from 1,100,000 characters]")
    for name in YEARS:
        seen = datetime.fromisoformat(events[name]["last_seen"])
        assert began.replace(microsecond=0) <= seen <= datetime.now(UTC)
    policies = [it for it in rig.product.items("policies") if it["managed_cluster"] == namespace]
    assert {it["policy"]: it["events"] for it in policies} == {f"odd.{name}": 1 for name in events}
    rig.assert_shown("/policies/", "year-9999")
    rig.assert_shown("/events/?namespace=odd", "a\ufffdb")
    for item in odd_objects(namespace):
        kube.call("DELETE", kube.path_of(item))
