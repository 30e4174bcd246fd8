"""How the settings of pools differ: before and after a change, and from cluster to cluster."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from collectors.kubelet.config.settings import Origin, Settings
from collectors.kubelet.scene import PoolView, Scene


@dataclass(frozen=True)
class Change:
    """What applying some configs does to one pool: each field with its old and its new value."""

    view: PoolView
    fields: list[tuple[str, str, str]]


@dataclass(frozen=True)
class Difference:
    """One field of the pools that share a name: each value with its clusters, commonest first."""

    pool: str
    field: str
    values: list[tuple[str, list[str]]]


def changes(before: Scene, after: Scene) -> Iterator[Change]:
    was = {view.pool.name: view.settings for view in before.views}
    for view in after.views:
        old, new = was.get(view.pool.name) or view.settings_under([]), view.settings
        texts = (
            (name, _as_written(old, name), _as_written(new, name))
            for name in _chosen_in([old, new])
        )
        if fields := [(name, one, other) for name, one, other in texts if one != other]:
            yield Change(view, fields)


def differences(pool: str, by_cluster: Mapping[str, Settings]) -> Iterator[Difference]:
    """Only in fields that some config sets: templates differ by release, and that is no drift."""
    for field in _chosen_in(by_cluster.values()):
        clusters = defaultdict(list)
        for cluster, settings in sorted(by_cluster.items()):
            clusters[settings.text(field)].append(cluster)
        if len(clusters) > 1:
            yield Difference(pool, field, sorted(clusters.items(), key=lambda it: -len(it[1])))


def _as_written(settings: Settings, name: str) -> str:
    """Writing out a default changes the file on the nodes, and that alone rolls them."""
    setting = settings.by_name.get(name)
    return settings.text(name) + " (default)" * bool(setting and setting.origin is Origin.DEFAULT)


def _chosen_in(all_settings: Iterable[Settings]) -> list[str]:
    return sorted({name for one in all_settings for name in one.by_name if one.is_chosen(name)})
