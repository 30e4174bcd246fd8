"""This module registers clusters by reference to the contexts of a kubeconfig on the server."""

import re

from collectors.clusters.kubeconfig import Kubeconfig, KubeconfigError
from collectors.clusters.models import Cluster
from collectors.clusters.names import MAX_NAME_LENGTH, new_name, stored_name


def register_context(paths: str, context: str, name: str = "") -> tuple[Cluster, bool]:
    """Return the cluster for a context, and whether it is new. Nothing secret is copied."""
    kubeconfig = Kubeconfig.on_server(paths)
    context = kubeconfig.choose(context)
    chosen = kubeconfig.context(context)
    reference = {"access": Cluster.Access.FILE, "kubeconfig_path": paths, "context": context}
    known = Cluster.objects.filter(**reference)
    if cluster := (known.filter(name=stored_name(name)) if name else known).first():
        return cluster, False
    if name:
        _check_name(name)
    shown = {"url": chosen.server, "verify_tls": chosen.verifies_tls}
    return Cluster.objects.create(name=name or _free_name(context), **shown, **reference), True


def unregistered_contexts(paths: str) -> list[str]:
    try:
        contexts = Kubeconfig.on_server(paths).contexts
    except KubeconfigError:
        return []
    known = set(Cluster.objects.filter(kubeconfig_path=paths).values_list("context", flat=True))
    return [context for context in contexts if context not in known]


def _check_name(name: str) -> None:
    try:
        new_name(name)
    except ValueError as error:
        raise KubeconfigError(f"“{name}” can't be a name for this cluster. {error}") from None


def _free_name(context: str) -> str:
    """EKS names a context by its ARN, and `oc login` as namespace/server/user."""
    if match := re.fullmatch(r"arn:.*:cluster/(.+)|[^/]*/(?:api-)?([^/:]+):\d+/.+", context):
        context = match[1] or match[2]
    stem = (
        re.sub(r"[^a-z0-9_]+", "-", context.lower()).strip("-")[: MAX_NAME_LENGTH - 5] or "cluster"
    )
    similar = Cluster.objects.filter(name__istartswith=stem).values_list("name", flat=True)
    taken = {name.lower() for name in similar}
    candidates = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in candidates if name not in taken)
