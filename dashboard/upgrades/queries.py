"""This runs the checklist as of now, for a cluster's page, the API and the command."""

from collections.abc import Iterable, Iterator

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.upgrades.load import facts_of
from collectors.upgrades.preflight import Preflight, run_preflight
from collectors.upgrades.route import Destination


def preflights(clusters: Iterable[Cluster], destination: Destination | None) -> Iterator[Preflight]:
    return (run_preflight(facts, destination) for facts in facts_of(with_sources(clusters)))


def preflight_of(cluster: Cluster, destination: Destination | None) -> Preflight:
    return next(preflights([cluster], destination))
