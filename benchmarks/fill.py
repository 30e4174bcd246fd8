"""This script fills a data folder with events, for the benchmarks in `pages.py`.

Run it as `python -m benchmarks.fill EVENTS SHARE SHARES`. SHARES is the number of processes that
divide the clusters between them, and SHARE is the number of this one, from 0.
"""

import os
import sys
from datetime import timedelta
from itertools import islice

import django

from benchmarks.events import events

CLUSTERS = 20


def main(number: int, share: int, shares: int) -> None:
    """The events are spread over 29 days. This process writes its share of the clusters."""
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
        for seed in range(share, CLUSTERS, shares)
    }
    # The clusters take turns, as they would when polled.
    for _ in range(0, number // CLUSTERS, 1000):
        for cluster, stream in streams.items():
            store_events(cluster, list(islice(stream, 1000)), now)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
