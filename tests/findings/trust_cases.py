"""The kinds of doubt, and clusters with good or bad news in every subject to cast them on."""

import io
import tarfile
from contextlib import suppress
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from collectors.clusters.models import Cluster, Visit
from collectors.clusters.signals import source_state_changed
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.target import Target
from tests.answers import assess
from tests.events.fixtures import event
from tests.kubelet.objects import config, node, pool
from tests.policies.objects import BAD, GOOD, policy
from tests.removals import made
from tests.upgrades.objects import budget, changed
from tests.upgrades.objects import node as upgrades_node

NAME = "east"
# Each subject's answer rests on this source above all.
MAIN_SOURCE = {
    "health": "nodes",
    "events": "events",
    "upgrades": "budgets",
    "removals": "apirequestcounts",
    "policies": "policies",
    "kubelet": "kubeletconfigs",
}


def objects(now, is_well):
    busy = made.request_count(made.PODS, {n: made.slot({made.APP: 9}) for n in range(23)}, now)
    calls = {} if is_well else {1: made.slot({made.APP: 5})}
    ready_node = node()
    ready_node["status"] |= upgrades_node(kubelet="1.25.2")["status"]
    ready_node["status"]["conditions"].append({"type": "DiskPressure", "status": str(not is_well)})
    return [
        *changed("4.12.9", budget(desired=2 if is_well else 3), pool(), ready_node),
        *(busy, made.request_count(made.FLOWS, calls, now, removed_in="1.26")),
        event(first=now - timedelta(minutes=1), type="Normal" if is_well else "Warning"),
        policy([(now - timedelta(hours=2), GOOD if is_well else BAD)]),
        config("maxPods: 200" if is_well else "systemReserved: {memory: 1GB}"),
    ]


def snapshot(folder, is_well):
    now = timezone.now().replace(microsecond=0)
    (file := folder / "dump.json").write_bytes(made.lines(objects(now, is_well)))
    ingest(Target(NAME), [Input("dump.json", file)], now)
    return Cluster.objects.get(name=NAME)


def make_live(cluster):
    """Turn a snapshot into a cluster whose polls have just brought the same data."""
    cluster.access = "token"
    cluster.save()
    cluster.sources.update(outcome="not_installed")
    installed = ["version", "clusterversion", *MAIN_SOURCE.values()]
    cluster.sources.filter(name__in=installed).update(outcome="ok", last_success=timezone.now())
    assess()


def _source(**fields):
    def cast(cluster, subject, folder):
        cluster.sources.filter(name=MAIN_SOURCE[subject]).update(**fields)
        source_state_changed.send(cluster, sources=[MAIN_SOURCE[subject]])  # as a poll does

    return cast


def _no_worker(cluster, subject, folder):
    cluster.sources.update(last_success=F("last_success") - timedelta(hours=4))
    Visit.objects.filter(cluster=cluster).update(stale_at=F("stale_at") - timedelta(hours=4))


def _setting(**fields):
    def cast(cluster, subject, folder):
        vars(cluster).update(fields)
        cluster.save()

    return cast


def _damaged_file(cluster, subject, folder):
    padding = [event(f"pad-{n}", first=cluster.now(), type="Normal") for n in range(2000)]

    with tarfile.open(file := folder / "gather.tar.gz", "w:gz") as archive:
        for name in ("a.json", "b.json"):
            member = tarfile.TarInfo(name)
            member.size = len(data := made.lines(padding))
            archive.addfile(member, io.BytesIO(data))
    file.write_bytes(file.read_bytes()[:-2000])
    ingest(Target(NAME), [Input(file.name, file)], cluster.now())


def _unfinished_read(cluster, subject, folder):
    def interrupt(stage, done, total):
        if stage == "Storing":
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        ingest(Target(NAME), [Input("dump.json", folder / "dump.json")], cluster.now(), interrupt)


# Each doubt has the way to cast it, and the words that must tell the reader of it.
ON_ONE_SOURCE = {
    "not polled yet": (_source(outcome="pending", last_success=None), "Not polled yet"),
    "denied": (_source(outcome="forbidden", error="It may not list them."), "Not permitted"),
    "token revoked": (_source(outcome="unauthorized", error="Expired."), "Credentials refused"),
    "unreachable": (_source(outcome="unreachable", error="No route."), "Unreachable"),
    "failing": (_source(outcome="error", error="HTTP 500."), "Error"),
    "behind": (_source(behind=True), "Stale"),
}
ON_LIVE = ON_ONE_SOURCE | {
    "no worker": (_no_worker, "Stale"),
    "paused": (_setting(paused=True), "paused"),
    "some namespaces": (_setting(namespaces=["default", "east"]), "namespaces"),
}
ON_SNAPSHOT = {
    "damaged file": (_damaged_file, "gather.tar.gz"),
    "unfinished read": (_unfinished_read, "dump.json"),
}
DOUBTS = ON_LIVE | ON_SNAPSHOT
# Nodes, request counts and kubelet configs are for the whole cluster, whatever namespaces are read.
HARMLESS = {("some namespaces", subject) for subject in ("health", "removals", "kubelet")}
