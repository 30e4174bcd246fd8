"""Every ten seconds, this prints how far the healthy clusters have been polled, as JSON."""

import json
import time
from itertools import count

from collectors.clusters.models import Cluster, State
from collectors.clusters.trust import with_sources

WELL = (State.OK, State.NOT_INSTALLED)


def main() -> None:
    clusters = list(Cluster.objects.exclude(name__startswith="hanging"))
    for turn in count():
        if turn % 3 == 0:  # Loading every source takes much longer.
            statuses = (it for each in with_sources(clusters) for it in each.statuses.values())
            unwell = sum(status.state not in WELL for status in statuses)
        events = {it.name: it.statuses["events"] for it in with_sources(clusters, "events")}
        reads = {
            name: [status.last_success.timestamp(), status.seconds_taken]
            for name, status in events.items()
            if status.last_success and status.outcome == State.OK
        }
        print(json.dumps({"events": reads, "unwell": unwell, "time": time.time()}), flush=True)
        time.sleep(10)
