"""Two web processes, two workers and two beats, on a real PostgreSQL and Redis."""

import re
import signal
import socket
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from itertools import count
from types import SimpleNamespace

import psycopg
import pytest
import yaml

from collectors.storage.database import POOL
from tests.lab import http
from tests.lab.kubernetes import Kubernetes
from tests.lab.postgres import Postgres
from tests.lab.processes import Process, wait_for
from tests.lab.product import Product
from tests.lab.redis import Redis
from tests.lab.writer import POLICY_CRD, Writer

HANGING = 22  # more than the two workers have connections
ANSWERING = "cluster_id IN (SELECT id FROM clusters_cluster WHERE name IN ('east', 'west'))"

_numbers = count()


def declared_fleet(kube, silent_port):
    """Two contexts of the lab server, a broken one, and many on a port that never answers."""
    file = kube.kubeconfig()
    document = yaml.safe_load(file.read_text())
    silent = {"name": "silent", "cluster": {"server": f"http://127.0.0.1:{silent_port}"}}
    document["clusters"].append(silent)
    contexts = {"broken": "missing", "east": "lab", "west": "lab"}
    contexts |= {f"hanging-{number}": "silent" for number in range(HANGING)}
    document["contexts"] = [
        {"name": name, "context": {"cluster": cluster, "user": "lab"}}
        for name, cluster in contexts.items()
    ]
    file.write_text(yaml.safe_dump(document))
    return file


@pytest.fixture(scope="module")
def kube(tmp_path_factory):
    with Kubernetes(tmp_path_factory.mktemp("kube")) as server:
        yield server


@pytest.fixture(scope="module")
def service(kube, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    kube.apply(POLICY_CRD)
    with ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres()))
        redis = stack.enter_context(closing(Redis(folder)))
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=4096))
        environment = {
            "DATABASE_URL": postgres.url,
            "REDIS_URL": redis.url,
            "WATCHKEEPER_KUBECONFIG": str(declared_fleet(kube, silent.getsockname()[1])),
        }
        webs = [Product(folder / name, **environment) for name in ("web-1", "web-2")]
        celery, processes = webs[0].program.with_name("celery"), []
        # These start first, before there are any tables, as they may in a cluster.
        for number, role in enumerate(["worker", "worker", "beat", "beat"]):
            command, log = [celery, "-A", "collectors", role], folder / f"{role}-{number}.log"
            processes.append(Process(command, log, env=webs[0].environment, cwd=folder))
            stack.callback(processes[-1].stop)
        processes += [stack.enter_context(web.serving("--no-worker")) for web in webs]
        webs[1].token = webs[0].token
        service = SimpleNamespace(postgres=postgres, redis=redis, webs=webs, processes=processes)
        update(service, "clusters_cluster", "poll_interval = 5")
        # A source that was polled before that change would wait out the default interval.
        ask(service, ANSWERING, "events", "policies")
        followed = "SELECT 1 FROM clusters_source WHERE name = 'policies' AND outcome = 'ok'"
        wait_for(lambda: len(sql(service, followed)) == 2, 180, "a first poll of policies")
        yield service


@pytest.fixture
def writer(kube, service):
    sql(service, "DELETE FROM clusters_gap")
    with Writer(kube, f"case-{next(_numbers)}") as writer:
        yield writer


def sql(service, statement):
    with psycopg.connect(service.postgres.url) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def update(service, table, change, where="true"):
    """Change one row at a time. Holding several could deadlock with a worker that does too."""
    with psycopg.connect(service.postgres.url, autocommit=True) as connection:
        for (pk,) in connection.execute(f"SELECT id FROM {table} WHERE {where}").fetchall():
            connection.execute(f"UPDATE {table} SET {change} WHERE id = {pk}")


def ask(service, clusters, *sources):
    names = ", ".join(f"'{name}'" for name in sources)
    update(service, "clusters_source", "due_at = now()", f"{clusters} AND name IN ({names})")
    update(service, "clusters_visit", "due_at = now()", clusters)


def assert_nothing_lost(service, writer):
    """Write on, and see all of it stored once for both clusters, by the same six processes."""
    writer.advance()
    writer.stop()
    for web, cluster in zip(service.webs, ["east", "west"], strict=True):
        writer.wait_until_stored(web, cluster)
    assert sql(service, "SELECT source, reason FROM clusters_gap") == []
    assert [process.child.poll() for process in service.processes] == [None] * 6


@contextmanager
def frozen(processes):
    for process in processes:
        process.child.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.child.send_signal(signal.SIGCONT)


def refusals(beats):
    return sum(len(re.findall("Nothing was enqueued: .*refused", it.output)) for it in beats)


def health(web):
    return http.request("GET", f"{web.url}/healthz", retries=False).status


def test_a_declared_fleet_is_registered_once_despite_a_broken_context(service):
    names = [item["name"] for item in service.webs[1].items("clusters")]
    assert (len(names), names[0], names[-1]) == (HANGING + 2, "east", "west")
    assert "Context “broken” has no cluster" in service.processes[-1].output


def test_clusters_that_hang_hold_no_database_connection(service, writer):
    hanging = f"NOT {ANSWERING}"
    # If other tests came first, these clusters have failed already and are backing off.
    ask(service, hanging, "version")
    running = f"SELECT count(*) FROM clusters_visit WHERE {hanging} AND lease_until > now()"
    wait_for(lambda: sql(service, running)[0][0] >= HANGING, what="every silent cluster's poll")
    assert_nothing_lost(service, writer)
    clients = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
    workers, beats, webs = 2 * POOL["max_size"], 2 * 2, 2 * 8
    assert sql(service, clients)[0][0] <= workers + beats + webs + 1


def test_the_log_names_the_cluster_and_the_source(service):
    line = "INFO collectors.api.polling: cluster=east source=events: ok"
    wait_for(lambda: any(line in worker.output for worker in service.processes[:2]))


@pytest.mark.parametrize("fault", ["flushed", "restarted"])
def test_polling_resumes_after_redis_loses_its_queue(service, writer, fault):
    workers, beats, redis = service.processes[:2], service.processes[2:4], service.redis
    queued = f"SELECT id FROM clusters_visit WHERE {ANSWERING} AND queued_at IS NOT NULL"
    with frozen(workers):
        wait_for(lambda: redis.client.llen("watchkeeper") and sql(service, queued), what="a queue")
        lost, lost_at = [pk for (pk,) in sql(service, queued)], datetime.now(UTC)
        if fault == "flushed":
            redis.client.flushall()
        else:
            redis.process.stop()
    if fault == "restarted":
        try:
            # Only beat is sure to log the outage. A worker may try again without a word.
            before = refusals(beats)
            wait_for(lambda: refusals(beats) > before, what="beat to find that Redis is down")
        finally:
            redis.process.start()
    update(service, "clusters_visit", "queued_at = queued_at - interval '15 seconds'")
    polled = f"SELECT id FROM clusters_visit WHERE due_at > '{lost_at}'"
    wait_for(lambda: {pk for (pk,) in sql(service, polled)} >= set(lost), what="the lost polls")
    assert_nothing_lost(service, writer)


def test_polling_and_pages_resume_after_postgresql_crashes(service, writer):
    polling = f"SELECT 1 FROM clusters_visit WHERE {ANSWERING} AND lease_until > now()"
    wait_for(lambda: sql(service, polling), what="a visit")
    service.postgres.stop()
    try:
        assert health(service.webs[0]) == 503
    finally:
        service.postgres.process.start()
        service.postgres.wait_until_ready()
    assert health(service.webs[0]) == 200
    # The visits that were cut off would otherwise keep their leases for this long.
    update(service, "clusters_visit", "lease_until = lease_until - interval '20 s'", ANSWERING)
    assert_nothing_lost(service, writer)
