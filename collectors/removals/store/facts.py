"""What a cluster says about itself. The latest reading stands."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.decoding import Object, text_at
from collectors.registry import Tally
from collectors.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.models import Deprecation, Fact
from collectors.removals.parse.gates import (
    GATE_MAPS,
    deprecated_versions,
    gate_entries,
    not_upgradeable,
)
from collectors.removals.usage import NAME_LENGTH


def put_fact(cluster: Cluster, name: str, value: object, read_at: datetime) -> Tally:
    before = Fact.objects.filter(cluster=cluster, name=name).first()
    if before and before.read_at > read_at:
        return Tally(known=1)
    Fact.objects.update_or_create({"value": value, "read_at": read_at}, cluster=cluster, name=name)
    return Tally(known=1) if before and before.value == value else Tally(stored=1)


def store_upgradeable(cluster: Cluster, objects: Sequence[Object], read_at: datetime) -> Tally:
    tally = Tally()
    for item in objects:
        if item.get("status"):
            tally.add(put_fact(cluster, Fact.Name.NOT_UPGRADEABLE, not_upgradeable(item), read_at))
        else:
            tally.skipped["ClusterVersion has no status"] += 1
    return tally


def store_gates(cluster: Cluster, objects: Sequence[Object], read_at: datetime) -> Tally:
    tally = Tally()
    for item in objects:
        name, namespace = (text_at(item, "metadata", key) for key in ("name", "namespace"))
        if GATE_MAPS.get(name) == namespace:
            tally.add(put_fact(cluster, name, gate_entries(item), read_at))
        else:
            tally.skipped["ConfigMaps other than admin-gates and admin-acks aren't used"] += 1
    return tally


def store_crds(cluster: Cluster, objects: Sequence[Object], read_at: datetime) -> Tally:
    tally = Tally()
    for item in objects:
        versions = deprecated_versions(item)
        news = [_note(cluster, api, read_at, advice=advice) for api, advice in versions.items()]
        if news:
            tally.add(Tally(stored=any(news), known=not any(news)))
        else:
            tally.skipped["the CRD serves no deprecated version"] += 1
    return tally


def note_reported(cluster: Cluster, apis: Mapping[Api, Minor | None], seen_at: datetime) -> None:
    for api, removed_in in apis.items():
        _note(cluster, api, seen_at, removed_in=str(removed_in or ""))


def deprecated_apis(cluster: Cluster) -> set[Api]:
    names = Deprecation.objects.filter(cluster=cluster).values_list("api", flat=True)
    return set(map(Api.named, names))


def _note(cluster: Cluster, api: Api, seen_at: datetime, **said: str) -> bool:
    """Whether the API is new here. What one source leaves unsaid, another's word fills."""
    row, created = Deprecation.objects.get_or_create(
        {"seen_at": seen_at}, cluster=cluster, api=str(api)[:NAME_LENGTH]
    )
    for name, text in said.items():
        if text and (seen_at >= row.seen_at or not getattr(row, name)):
            setattr(row, name, text)
    row.seen_at = max(row.seen_at, seen_at)
    row.save()
    return created
