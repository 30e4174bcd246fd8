"""For each line of input, this prints how far the healthy clusters have been polled, as JSON."""

import json
import sys

from collectors.clusters.models import Cluster, Source, State
from collectors.clusters.trust import with_sources


def main() -> None:
    healthy = Cluster.objects.exclude(name__startswith="hanging")
    clusters, sources = list(healthy), Source.objects.filter(cluster__in=healthy)
    for _ in sys.stdin:
        events = {it.name: it.statuses["events"] for it in with_sources(clusters, "events")}
        reads = {
            name: [status.last_success.timestamp(), status.seconds_taken]
            for name, status in events.items()
            if status.last_success and status.outcome == State.OK
        }
        unread = sources.exclude(outcome__in=[State.OK, State.NOT_INSTALLED]).count()
        print(json.dumps({"events": reads, "unread": unread}), flush=True)
