"""This stores the hints that objects and Helm releases were written with a deprecated API."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object
from collectors.removals.apis import Api
from collectors.removals.models import Written
from collectors.removals.parse.hints import Hint, Trace, object_hints, object_name
from collectors.removals.table import REMOVALS
from collectors.subjects.file_kinds import Tally


def store_objects(cluster: Cluster, objects: Sequence[Object], read_at: datetime) -> Tally:
    """Store a file's objects. It may hold only some of a kind, so each replaces its own hints."""
    tally, kind = Tally(), objects[0]["kind"]
    apis = [api for api, removal in REMOVALS.items() if removal.kind == kind]
    of_kind = Written.objects.filter(cluster=cluster, api__in=list(map(str, apis)))
    stored = of_kind.filter(object__in=set(map(object_name, objects))).exclude(trace=Trace.HELM)
    seen: dict[str, datetime] = {}
    before: dict[str, set[Hint]] = defaultdict(set)
    for row in stored:
        seen[row.object] = row.seen_at
        said = (row.object, row.writer, row.written_at)
        before[row.object].add(Hint(Api.named(row.api), Trace(row.trace), *said))
    news = {}
    for item in objects:
        name = object_name(item)
        clean = {Hint(apis[0], Trace.NONE, name, "", None)}
        hints, was = set(object_hints(item, kind)) or clean, before.get(name, clean)
        if seen.get(name, read_at) <= read_at:
            news[name] = before[name] = hints
        if hints == was == clean:
            tally.skipped[f"the {kind} shows no sign of a deprecated version"] += 1
        else:
            changed = name in news and hints != was
            tally.add(Tally(stored=changed, known=not changed))
    stored.filter(object__in=news).delete()
    _add(cluster, chain.from_iterable(news.values()), read_at)
    return tally


def replace_hints(
    cluster: Cluster, traces: Iterable[Trace], hints: Iterable[Hint], read_at: datetime
) -> None:
    """Replace all the hints of these traces with those of a poll, which has seen every object."""
    Written.objects.filter(cluster=cluster, trace__in=list(traces)).delete()
    _add(cluster, hints, read_at)


def _add(cluster: Cluster, hints: Iterable[Hint], read_at: datetime) -> None:
    Written.objects.bulk_create(
        Written(cluster=cluster, seen_at=read_at, **hint._asdict() | {"api": str(hint.api)})
        for hint in dict.fromkeys(hints)
    )
