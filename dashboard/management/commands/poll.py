"""`watchkeeper poll` polls and assesses clusters once, without a worker."""

import logging
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.core.management import CommandError
from django.db import connection

from collectors.api.visiting import poll_cluster
from collectors.clusters.models import Cluster, ClusterQuerySet, Source, State
from collectors.clusters.names import stored_name
from collectors.hubs.rounds import rounds_of
from collectors.storage.database import share_connections
from dashboard.config.terminal import printable
from dashboard.management.base import DataCommand


class Command(DataCommand):
    help = "Poll once in the foreground, due or not. Exits 1 if a source failed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--cluster", help="default: every cluster that isn't paused")

    def handle(self, *args: Any, cluster: str | None, **options: Any) -> None:
        logging.getLogger("collectors.api.polling").setLevel(logging.ERROR)  # failures are printed
        clusters = self.choose(cluster)
        if not clusters.exists():
            self.stdout.write("There is no cluster to poll. `watchkeeper connect` registers one.")
        share_connections()
        failed = 0
        with ThreadPoolExecutor(16) as pool:
            for some in rounds_of(clusters):
                for sources in pool.map(_poll_cluster, some):
                    for source in sources:
                        failed += _has_failed(source)
                        state = f"{source.state} {source.explanation}".strip()
                        self.stdout.write(printable(f"{source.cluster} {source.name}: {state}"))
        if failed:
            raise CommandError(f"{failed} source{'s' * (failed != 1)} failed.")

    def choose(self, name: str | None) -> ClusterQuerySet:
        if name is None:
            return Cluster.objects.polled().filter(paused=False)
        cluster = Cluster.objects.filter(name=stored_name(name)).first()
        if cluster is None:
            raise CommandError(printable(f"There is no cluster named “{name}”."))
        if cluster.is_snapshot:
            raise CommandError(f"{name} is a snapshot: `watchkeeper ingest` feeds it.")
        if cluster.is_hub_only:
            raise CommandError(
                f"{name} isn't connected: a poll of its hub tells all that is known."
            )
        return Cluster.objects.filter(pk=cluster.pk)


def _has_failed(source: Source) -> bool:
    is_excused = source.state == State.FORBIDDEN and source.kind.may_be_denied
    return source.state.is_failure and not is_excused


def _poll_cluster(cluster: Cluster) -> list[Source]:
    try:
        return poll_cluster(cluster)
    finally:
        connection.close()
