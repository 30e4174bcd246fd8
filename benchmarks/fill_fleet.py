"""`python -m benchmarks.fill_fleet CLUSTERS` fills a data folder with a fleet."""

import os
import sys
from datetime import datetime, timedelta
from typing import Any

import django

REPLICAS_EACH = 20


def objects_of(number: int, now: datetime) -> list[dict[str, Any]]:
    """One cluster in five has a caller that blocks it, and one in ten a faulty config or budget."""
    from tests.events.fixtures import event
    from tests.kubelet.objects import config
    from tests.removals import made
    from tests.upgrades.objects import budget, changed

    is_old = number % 5 == 0
    calls = {1: made.slot({f"system:serviceaccount:team-{number % 40}:exporter": 12})}
    settings = "systemReserved: {memory: 1GB}" if number % 10 == 3 else "maxPods: 200"
    version = f"4.18.{number % 30}" if is_old else f"4.{19 + number % 2}.4"
    return [
        *changed(version, config(settings), budget(desired=3 if number % 10 == 4 else 2)),
        *[made.request_count(made.FLOWS_3, calls, now, removed_in="1.32")] * is_old,
        event(first=now, type="Warning" if number % 7 == 0 else "Normal"),
    ]


def main(count: int) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    django.setup()
    from django.db import transaction
    from django.utils import timezone

    from benchmarks.policy_fleet import fill_policies
    from collectors.clusters.models import Cluster, Source
    from collectors.subjects.registry import file_kinds

    now = timezone.now()
    clusters = Cluster.objects.bulk_create(
        Cluster(name=f"cluster-{n}", access="snapshot", labels={"zone": "abcd"[n % 4]})
        for n in range(count)
    )
    for number, cluster in enumerate(clusters):
        with transaction.atomic():
            for item in objects_of(number, now):
                group = item["apiVersion"].rpartition("/")[0]
                for kind in file_kinds:
                    if (kind.group, kind.kind) == (group, item["kind"]):
                        kind.store(cluster, [item], now)
    Cluster.objects.update(access="token")
    Cluster.objects.all().add_sources()
    # The sources are dated ahead, so that they stay fresh while no worker runs.
    Source.objects.update(outcome="ok", last_success=now + timedelta(days=1))
    down = [cluster.pk for cluster in clusters[::50]]
    Source.objects.filter(cluster__in=down).update(outcome="unreachable", error="No route.")
    fill_policies(list(Cluster.objects.all()), REPLICAS_EACH * count)


if __name__ == "__main__":
    main(int(sys.argv[1]))
