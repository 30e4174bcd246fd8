"""This module finds the contexts of the server's own kubeconfig that aren't registered yet."""

from typing import Any

from collectors.clusters.kubeconfig import server_paths
from collectors.clusters.registration import unregistered_contexts


def server_contexts(user: Any) -> list[str]:
    """Return the contexts that one click would register. Only an admin is told of them."""
    return unregistered_contexts(server_paths()) if user.is_superuser else []
