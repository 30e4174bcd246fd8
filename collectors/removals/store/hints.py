from collections.abc import Iterable, Sequence
from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.decoding import Object
from collectors.registry import Tally
from collectors.removals.models import Written
from collectors.removals.parse.hints import Hint, Trace, object_hints, object_name
from collectors.removals.table import REMOVALS


def store_objects(cluster: Cluster, objects: Sequence[Object], read_at: datetime) -> Tally:
    """From a file, which may hold only some objects of a kind: each replaces its own hints."""
    tally, kind = Tally(), objects[0]["kind"]
    apis = [str(api) for api, removal in REMOVALS.items() if removal.kind == kind]
    stored = Written.objects.filter(cluster=cluster, api__in=apis).exclude(trace=Trace.HELM)
    seen = dict(stored.values_list("object", "seen_at"))
    for item in objects:
        name, hints = object_name(item), object_hints(item, kind)
        if name in seen and seen[name] >= read_at:
            tally.known += 1
        elif hints or name in seen:
            stored.filter(object=name).delete()
            _add(cluster, hints, read_at)
            seen[name] = read_at
            tally.stored += 1
        else:
            tally.skipped[f"the {kind} shows no sign of a deprecated version"] += 1
    return tally


def replace_hints(
    cluster: Cluster, traces: Iterable[Trace], hints: Iterable[Hint], read_at: datetime
) -> None:
    """From a poll, which has seen everything that leaves these traces."""
    Written.objects.filter(cluster=cluster, trace__in=list(traces)).delete()
    _add(cluster, hints, read_at)


def _add(cluster: Cluster, hints: Iterable[Hint], read_at: datetime) -> None:
    Written.objects.bulk_create(
        Written(cluster=cluster, seen_at=read_at, **hint._asdict() | {"api": str(hint.api)})
        for hint in dict.fromkeys(hints)
    )
