"""This finds the settings in which pools of one name differ from cluster to cluster.

Most pools of a fleet have the same settings as many others. So the database groups them by a
digest of their settings, and only one pool of each group is loaded.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Count, Min, QuerySet

from collectors.kubelet.models import PoolRow
from collectors.kubelet.pools.comparing import PoolSettings
from collectors.storage.bulk import ids_in

SHOWN_DIFFERENCES, SHOWN_VALUES, NAMED_CLUSTERS = 30, 6, 4


class Variant(NamedTuple):
    """A variant stands for all the pools that have one name and the same settings."""

    pool: str
    digest: int
    pools: int
    settings: PoolSettings


@dataclass
class Value:
    text: str
    pools: int = 0
    digests: list[int] = field(default_factory=list)
    # The clusters are named only if they are few.
    clusters: list[str] = field(default_factory=list)


class Difference(NamedTuple):
    pool: str
    field: str
    # The commonest value comes first.
    values: list[Value]
    more_values: int


class Drift(NamedTuple):
    shown: list[Difference]
    total: int


def drift_among(rows: QuerySet[PoolRow]) -> Drift:
    """Compare the pools whose settings are known, since any other's would be a guess."""
    by_name = defaultdict(list)
    for variant in _variants(rows, at_least=2):
        by_name[variant.pool].append(variant)
    found = [one for name in sorted(by_name) for one in _differences(name, by_name[name])]
    _name_clusters(rows, found[:SHOWN_DIFFERENCES])
    return Drift(found[:SHOWN_DIFFERENCES], len(found))


def having(rows: QuerySet[PoolRow], setting: str, value: str) -> QuerySet[PoolRow]:
    """Return the pools in which a setting is known to have this value."""
    digests = {it.digest for it in _variants(rows) if it.settings.text(setting) == value}
    return rows.filter(settings_digest__in=ids_in(digests))


def _variants(rows: QuerySet[PoolRow], at_least: int = 1) -> list[Variant]:
    """Return the variants of each pool name that has at least this many."""
    known = rows.exclude(settings_digest=None).values_list("name", "settings_digest")
    groups: dict[str, dict[int, tuple[str, Any, int]]] = defaultdict(dict)
    for name, digest, count, example in known.annotate(Count("pk"), Min("pk")).order_by():
        groups[name][example] = name, digest, count
    wanted = {
        pk: it for each in groups.values() if len(each) >= at_least for pk, it in each.items()
    }
    if not wanted:
        return []
    examples = PoolRow.objects.filter(pk__in=ids_in(wanted)).values_list("pk", "settings")
    return [Variant(*wanted[pk], PoolSettings.from_json(text)) for pk, text in examples]


def _differences(pool: str, variants: Sequence[Variant]) -> Iterator[Difference]:
    for name in sorted({name for variant in variants for name in variant.settings.chosen}):
        by_text: dict[str, Value] = {}
        for variant in variants:
            text = variant.settings.text(name)
            value = by_text.get(text) or by_text.setdefault(text, Value(text))
            value.pools += variant.pools
            value.digests.append(variant.digest)
        if len(by_text) > 1:
            values = sorted(by_text.values(), key=lambda value: (-value.pools, value.text))
            yield Difference(pool, name, values[:SHOWN_VALUES], len(values[SHOWN_VALUES:]))


def _name_clusters(rows: QuerySet[PoolRow], differences: Sequence[Difference]) -> None:
    rare = [
        (it.pool, value)
        for it in differences
        for value in it.values
        if value.pools <= NAMED_CLUSTERS
    ]
    if not rare:
        return
    digests = {digest for _, value in rare for digest in value.digests}
    found = rows.filter(name__in={pool for pool, _ in rare}, settings_digest__in=ids_in(digests))
    clusters = defaultdict(list)
    for pool, digest, cluster in found.values_list("name", "settings_digest", "cluster_name"):
        clusters[pool, digest].append(cluster)
    for pool, value in rare:
        value.clusters = sorted(name for digest in value.digests for name in clusters[pool, digest])
