"""This stores what a cluster says about itself, such as its gates. The latest reading wins."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object, text_at
from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.models import Deprecation, Fact
from collectors.removals.parse.gates import (
    GATE_MAPS,
    deprecated_versions,
    gate_entries,
    not_upgradeable,
)
from collectors.removals.usage import NAME_LENGTH
from collectors.subjects.file_kinds import Tally


def put_fact(cluster: Cluster, name: str, value: object, read_at: datetime) -> Tally:
    fact = Fact.objects.filter(cluster=cluster, name=name).first()
    if fact and fact.read_at > read_at:
        return Tally(known=1)
    is_new = not fact or fact.value != value
    fact = fact or Fact(cluster=cluster, name=name)
    fact.value, fact.read_at = value, read_at
    fact.save()
    return Tally(stored=is_new, known=not is_new)


def _for_each(
    store: Callable[[Cluster, Object, datetime], Tally | str],
) -> Callable[[Cluster, Sequence[Object], datetime], Tally]:
    """Make a function that stores one object, or says why it is skipped, take a batch."""

    def store_all(cluster: Cluster, objects: Sequence[Object], read_at: datetime) -> Tally:
        tally = Tally()
        for item in objects:
            result = store(cluster, item, read_at)
            tally.add(Tally(skipped=Counter([result])) if isinstance(result, str) else result)
        return tally

    return store_all


@_for_each
def store_upgradeable(cluster: Cluster, item: Object, read_at: datetime) -> Tally | str:
    if not item.get("status"):
        return "ClusterVersion has no status"
    return put_fact(cluster, Fact.Name.NOT_UPGRADEABLE, not_upgradeable(item), read_at)


@_for_each
def store_gates(cluster: Cluster, item: Object, read_at: datetime) -> Tally | str:
    name, namespace = (text_at(item, "metadata", key) for key in ("name", "namespace"))
    if GATE_MAPS.get(name) != namespace:
        return "ConfigMaps other than admin-gates and admin-acks aren't used"
    return put_fact(cluster, name, gate_entries(item), read_at)


@_for_each
def store_crds(cluster: Cluster, item: Object, read_at: datetime) -> Tally | str:
    versions = deprecated_versions(item)
    if not versions:
        return "the CRD serves no deprecated version"
    news = [
        _note_deprecation(cluster, api, read_at, advice=advice) for api, advice in versions.items()
    ]
    return Tally(stored=any(news), known=not any(news))


def note_reported(cluster: Cluster, apis: Mapping[Api, Minor | None], seen_at: datetime) -> None:
    for api, removed_in in apis.items():
        _note_deprecation(cluster, api, seen_at, removed_in=str(removed_in or ""))


def deprecated_apis(cluster: Cluster) -> set[Api]:
    names = Deprecation.objects.filter(cluster=cluster).values_list("api", flat=True)
    return set(map(Api.named, names))


def _note_deprecation(cluster: Cluster, api: Api, seen_at: datetime, **said: str) -> bool:
    """Return whether the API is new here. What one source leaves out, another may fill in."""
    row, created = Deprecation.objects.get_or_create(
        {"seen_at": seen_at}, cluster=cluster, api=str(api)[:NAME_LENGTH]
    )
    for name, text in said.items():
        if text and (seen_at >= row.seen_at or not getattr(row, name)):
            setattr(row, name, text)
    row.seen_at = max(row.seen_at, seen_at)
    row.save()
    return created
