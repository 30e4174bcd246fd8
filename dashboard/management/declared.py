"""`serve` registers the contexts of WATCHKEEPER_KUBECONFIG each time that it starts."""

import logging

from collectors.clusters.kubeconfig import Kubeconfig, KubeconfigError, server_paths
from collectors.clusters.registration import register_context
from dashboard.management.base import one_at_a_time

log = logging.getLogger(__name__)


def register_declared(kubeconfig: str) -> None:
    """A bad context is logged, so that it can't keep the dashboard down for the whole fleet."""
    paths = server_paths(kubeconfig)
    try:
        contexts = Kubeconfig.on_server(paths).contexts
    except KubeconfigError as error:
        log.error("No cluster was registered: %s", error)
        return
    with one_at_a_time():  # web processes start together
        for context in contexts:
            try:
                cluster, created = register_context(paths, context)
            except KubeconfigError as error:
                log.error("A context wasn't registered: %s", error)
            else:
                if created:
                    log.info("cluster=%s: registered from %s", cluster, paths)
