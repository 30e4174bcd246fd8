"""`watchkeeper connect` registers clusters from a kubeconfig on this machine."""

from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from collectors.clusters.kubeconfig import Kubeconfig, KubeconfigError, server_paths
from collectors.clusters.registration import register_context
from dashboard.config.terminal import printable
from dashboard.management.base import DataCommand


class Command(DataCommand):
    help = "Register clusters by reference to a kubeconfig on this machine. Safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--kubeconfig", help="default: $KUBECONFIG, or ~/.kube/config")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--context", default="", help="default: the current context")
        which.add_argument("--all", action="store_true", help="register every context")
        parser.add_argument("--name", default="", help="default: derived from the context")

    def handle(self, *args: Any, context: str, name: str, **options: Any) -> None:
        if options["all"] and name:
            raise CommandError("--name names one cluster, so it can't go with --all.", returncode=2)
        paths = server_paths(options["kubeconfig"])
        try:
            known = list(Kubeconfig.on_server(paths).contexts)
        except KubeconfigError as error:
            raise CommandError(printable(str(error))) from None
        failures = []
        for each in known if options["all"] and known else [context]:
            try:
                cluster, created = register_context(paths, each, name)
            except KubeconfigError as error:
                failures.append(printable(str(error)))
            else:
                done = "registered" if created else "already registered"
                self.stdout.write(printable(f"{cluster.name}: {done} ({cluster.url})"))
        if failures:
            raise CommandError("\n".join(failures))
