"""This gathers a cluster's OpenShift updates for a page: the running one, and those in a range."""

from datetime import datetime, timedelta
from typing import Any

from collectors.health.parts import Parts
from collectors.health.progress import progress_of
from collectors.health.updates import updates_in
from collectors.objects.kinds import CLUSTER_VERSION

MOST_WAITS = 8
_MARGIN = timedelta(minutes=5)


def update_story(parts: Parts, since: datetime, until: datetime) -> dict[str, Any]:
    """Return the context for `timeline/_update.html`."""
    now, progress = parts.cluster.now(), progress_of(parts)
    if progress and progress.update.began >= until:
        progress = None
    finished = [
        {"update": it, "took": it.ended - it.began, "since": it.began - _MARGIN}
        | {"until": it.ended + _MARGIN}
        for item in parts.items(CLUSTER_VERSION)
        for it in updates_in(item)
        if it.ended and since <= it.ended and it.began < until
        if not (progress and it == progress.update)
    ]
    if not progress:
        return {"cluster": parts.cluster, "finished": finished[:3]}
    return {
        "cluster": parts.cluster,
        "finished": finished[:3],
        "progress": progress,
        "running_for": now - progress.update.began,
        "since": progress.update.began - _MARGIN,
        "waits": [(it, it.since and now - it.since) for it in progress.waits[:MOST_WAITS]],
        "more_waits": max(0, len(progress.waits) - MOST_WAITS),
    }
