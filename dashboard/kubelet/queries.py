from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from collectors.clusters.models import Cluster
from collectors.kubelet.assessing import Assessment, assess
from collectors.kubelet.comparing import Difference, differences
from collectors.kubelet.config.settings import Origin, Settings
from collectors.kubelet.scene import PoolView
from collectors.manifests.report import Effect, ManifestFinding, NotChecked
from collectors.subjects.judgement import Severity
from dashboard.web.params import Params

Fleet = Mapping[Cluster, Assessment]


class ClusterParams(Params):
    cluster: list[str] = []


class FindingParams(ClusterParams):
    severity: list[Severity] = []
    effect: list[Effect] = []
    rule: list[str] = []


class FindingRow(NamedTuple):
    cluster: Cluster
    finding: ManifestFinding


class PoolRow(NamedTuple):
    cluster: Cluster
    view: PoolView


class SettingRow(NamedTuple):
    name: str
    value: str
    origin: Origin
    config: str


def fleet_of(user: Any, params: ClusterParams) -> Fleet:
    clusters = Cluster.objects.visible_to(user)
    return assess(list(clusters.filter(name__in=params.cluster) if params.cluster else clusters))


def findings(fleet: Fleet, params: FindingParams) -> list[FindingRow]:
    """By cluster, object and field."""
    filters = params.model_dump(include={"severity", "effect", "rule"})
    return [
        FindingRow(cluster, finding)
        for cluster, assessment in fleet.items()
        for finding in sorted(assessment.report.findings)
        if all(getattr(finding, name) in wanted for name, wanted in filters.items() if wanted)
    ]


def not_checked(fleet: Fleet) -> list[tuple[Cluster, NotChecked]]:
    return [(cluster, item) for cluster, it in fleet.items() for item in it.report.not_checked]


def partly_known(fleet: Fleet) -> list[Cluster]:
    """OpenShift snapshots whose files hold no configs, or fewer than their pools show."""
    return [
        cluster
        for cluster, it in fleet.items()
        if cluster.is_snapshot and (it.pools or cluster.openshift_version) and it.lacks_configs
    ]


def pools(fleet: Fleet) -> list[PoolRow]:
    return [PoolRow(cluster, view) for cluster, it in fleet.items() for view in it.pools]


def drift(fleet: Fleet, only_pool: str | None = None) -> Iterator[Difference]:
    """Among the clusters whose configs are all known: another's settings would be a guess."""
    by_pool: dict[str, dict[str, Settings]] = defaultdict(dict)
    for cluster, view in pools(fleet):
        if only_pool in (None, view.pool.name) and not fleet[cluster].lacks_configs:
            by_pool[view.pool.name][cluster.name] = view.settings
    for name in sorted(by_pool):
        yield from differences(name, by_pool[name])


def setting_rows(settings: Settings) -> list[SettingRow]:
    """What a person chose first, and the kubelet's defaults last."""
    rows = (
        SettingRow(name, settings.text(name), setting.origin, setting.config)
        for name, setting in settings.by_name.items()
        # The cluster's FeatureGate supplies these, and it isn't read.
        if name != "featureGates"
    )
    return sorted(rows, key=lambda row: (list(Origin).index(row.origin), row.name.lower()))
