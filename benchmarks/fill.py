"""Fill a data folder through the store: `python -m benchmarks.fill EVENTS`, over 30 days."""

import os
import sys
from datetime import timedelta
from itertools import islice

import django

from benchmarks.events import events

CLUSTERS = 20


def main(number: int) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    django.setup()
    from django.utils import timezone

    from collectors.clusters.models import Cluster
    from collectors.events.store import store_events

    now = timezone.now()
    streams = {
        Cluster.objects.create(name=f"cluster-{seed}", labels={"zone": "abcd"[seed % 4]}): events(
            number // CLUSTERS, now, timedelta(days=29), seed
        )
        for seed in range(CLUSTERS)
    }
    # By turns, as polls would bring them.
    for _ in range(0, number // CLUSTERS, 1000):
        for cluster, stream in streams.items():
            store_events(cluster, list(islice(stream, 1000)), now)


if __name__ == "__main__":
    main(int(sys.argv[1]))
