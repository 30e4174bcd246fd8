"""Upkeep serves every subject, and one subject's fault doesn't stop it."""

from django.utils import timezone

from collectors.api.polling import Collector
from collectors.clusters.models import Cluster, Upkeep, Visit
from collectors.clusters.source_kinds import SOURCE_KINDS
from collectors.subjects import registry, upkeep
from dashboard.management.base import prepare


def run_upkeep():
    Upkeep.request()
    Upkeep.run_if_due(1)


def test_a_pruner_or_sweeper_that_raises_stops_no_other(db, monkeypatch, caplog):
    def broken(*_):
        raise KeyError

    def prune(cluster, cutoff):
        done.append(cluster.name)
        return 0

    def sweep():
        yield done.append("swept")

    done = []
    monkeypatch.setattr(registry, "pruners", [broken, prune])
    monkeypatch.setattr(registry, "sweepers", [broken, sweep])
    for name in ("east", "west"):
        Cluster.objects.create(name=name)
    run_upkeep()
    assert done == ["east", "west", "swept"]
    assert "cluster=west: pruning failed" in caplog.text
    assert not Upkeep.objects.get().is_busy


def test_a_new_kind_of_source_is_scheduled_without_a_migration(db, monkeypatch):
    Cluster.objects.create(name="east")
    Cluster.objects.create(name="dump", access="snapshot")
    for name, start in (("new", prepare), ("newer", run_upkeep)):
        monkeypatch.setitem(SOURCE_KINDS, name, Collector(name, name, lambda poll: None))
        start()
        assert [it.cluster.name for it in Visit.due().filter(cluster__sources__name=name)] == [
            "east"
        ]


def test_a_large_fleet_is_pruned_in_parts_and_each_cluster_within_the_hour(
    db, monkeypatch, time_machine
):
    pruned = []
    monkeypatch.setattr(upkeep, "LARGE_FLEET", 5)
    monkeypatch.setattr(upkeep, "prune", lambda cluster, pause: pruned.append(cluster.name))
    names = [Cluster.objects.create(name=f"c{number}").name for number in range(6)]
    time_machine.move_to(timezone.now(), tick=False)
    for done in range(1, 7):
        Upkeep.request()
        Upkeep.run_if_due(1)
        assert len(pruned) == done
        time_machine.shift(upkeep.INTERVAL)
    assert sorted(pruned) == names
