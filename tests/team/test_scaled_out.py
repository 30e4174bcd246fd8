"""Two web processes, two workers and two beats, on a real PostgreSQL and Redis."""

import signal
import socket
from contextlib import ExitStack, closing
from types import SimpleNamespace

import psycopg
import pytest
import urllib3
import yaml

from collectors.storage.database import POOL
from tests.lab.kubernetes import Kubernetes
from tests.lab.postgres import Postgres
from tests.lab.processes import Process, wait_for
from tests.lab.product import Product
from tests.lab.redis import Redis
from tests.lab.writer import POLICY_CRD, Writer

HANGING = 30  # more than the two workers have connections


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
        service = SimpleNamespace(postgres=postgres, redis=redis, webs=webs, processes=processes)
        sql(service, "UPDATE clusters_cluster SET poll_interval = 5")
        sql(service, "UPDATE clusters_source SET due_at = now() WHERE name = 'events'")
        followed = "SELECT 1 FROM clusters_source WHERE name = 'policies' AND outcome = 'ok'"
        wait_for(lambda: len(sql(service, followed)) == 2, 180, "a first poll of policies")
        service.writer = stack.enter_context(Writer(kube, "shop"))
        yield service


def sql(service, statement):
    with psycopg.connect(service.postgres.url) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def stored(web, cluster):
    items = web.items("events", cluster=cluster, q="of the writer")
    assert len(items) == len({item["name"] for item in items})
    return {item["name"]: (item["count"], item["message"]) for item in items}


def catch_up(service):
    """Wait until an event that is written after this call is stored, for both clusters."""
    name = f"written-{len(service.writer.counts) + 1}"
    for web, cluster in zip(service.webs, ["east", "west"], strict=True):
        wait_for(lambda web=web, cluster=cluster: name in stored(web, cluster), 180, name)
    assert [process.child.poll() for process in service.processes] == [None] * 6


def health(web):
    return urllib3.request("GET", f"{web.url}/healthz", retries=False).status


def test_a_declared_fleet_is_registered_once_despite_a_broken_context(service):
    names = [item["name"] for item in service.webs[1].items("clusters")]
    assert (len(names), names[0], names[-1]) == (HANGING + 2, "east", "west")
    assert "Context “broken” has no cluster" in service.processes[-1].output


def test_clusters_that_hang_hold_no_database_connection(service):
    running = "SELECT count(*) FROM clusters_source WHERE lease_until > now()"
    wait_for(lambda: sql(service, running)[0][0] >= HANGING)
    catch_up(service)
    clients = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
    workers, beats, webs = 2 * POOL["max_size"], 2 * 2, 2 * 8
    assert sql(service, clients)[0][0] <= workers + beats + webs + 1


def test_the_log_names_the_cluster_and_the_source(service):
    line = "INFO collectors.api.polling: cluster=east source=events: ok"
    wait_for(lambda: any(line in worker.output for worker in service.processes[:2]))


@pytest.mark.parametrize("fault", ["flushed", "restarted"])
def test_polling_resumes_after_redis_loses_its_queue(service, fault):
    workers, redis = [process.child for process in service.processes[:2]], service.redis
    marked = "SELECT count(*) FROM clusters_source WHERE name = 'events' AND queued_at IS NOT NULL"
    for worker in workers:  # held still, so that there are jobs in the queue to lose
        worker.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: redis.client.llen("watchkeeper") and sql(service, marked)[0][0])
        if fault == "flushed":
            redis.client.flushall()
        else:
            redis.process.stop()
    finally:
        for worker in workers:
            worker.send_signal(signal.SIGCONT)
    if fault == "restarted":
        wait_for(lambda: any("Connection refused" in it.output for it in service.processes[:4]))
        redis.process.start()
    catch_up(service)


def test_polling_and_pages_resume_after_postgresql_crashes(service):
    polling = "SELECT 1 FROM clusters_source WHERE name = 'events' AND lease_until > now()"
    wait_for(lambda: sql(service, polling))
    service.postgres.stop()
    assert health(service.webs[0]) == 503
    service.postgres.process.start()
    service.postgres.wait_until_ready()
    assert health(service.webs[0]) == 200
    catch_up(service)


def test_after_all_that_the_stored_events_and_policies_are_what_was_written(service):
    catch_up(service)
    writer = service.writer
    assert writer.thread.is_alive()
    writer.stop()
    written = {name: (count, writer.messages[name]) for name, count in writer.counts.items()}
    for web, cluster in zip(service.webs, ["east", "west"], strict=True):
        wait_for(lambda web=web, cluster=cluster: stored(web, cluster) == written, what=cluster)
        writer.wait_until_stored(web, cluster)
    assert sql(service, "SELECT reason FROM clusters_gap") == []
