"""One object's events, with those of the objects that it made, told by their generated names."""

import re

from django.db.models import Q, QuerySet

from collectors.clusters.models import Cluster
from collectors.events.models import Event
from collectors.events.patterns import GENERATED

_HASH, _SUFFIX = f"-{GENERATED}{{6,10}}", f"-{GENERATED}{{5}}"
_MAX_STEM = 58  # a longer stem is cut to this, and then the five generated characters follow

# For each kind, what its children's names add to its own.
CHILDREN = {
    "Deployment": {"ReplicaSet": _HASH, "Pod": _HASH + _SUFFIX},
    "DeploymentConfig": {"ReplicationController": r"-\d+", "Pod": rf"-\d+({_SUFFIX}|-deploy)"},
    "ReplicaSet": {"Pod": _SUFFIX},
    "DaemonSet": {"Pod": _SUFFIX},
    "StatefulSet": {"Pod": r"-\d+"},
    "CronJob": {"Job": r"-\d{8,10}", "Pod": r"-\d{8,10}" + _SUFFIX},
    "Job": {"Pod": rf"(-\d{{1,5}})?{_SUFFIX}"},
}


def story(cluster: Cluster, namespace: str, kind: str, name: str) -> QuerySet[Event]:
    family = Q(kind=kind, object=name)
    for child, ending in CHILDREN.get(kind, {}).items():
        family |= Q(kind=child, object__regex=f"^{re.escape(name)}{ending}$")
    if kind in CHILDREN:
        stem = re.escape(f"{name}-"[:_MAX_STEM])
        rest = _MAX_STEM + 5 - len(f"{name}-"[:_MAX_STEM])
        if rest <= 15:
            family |= Q(kind="Pod", object__regex=f"^{stem}{GENERATED}{{{rest}}}$")
    prefix = name[:_MAX_STEM]
    nearby = Q(object__gte=prefix, object__lt=prefix + "\U0010ffff")  # for the index
    return cluster.events.filter(nearby, family, namespace=namespace)


def likely_deployment(kind: str, name: str) -> str:
    """The Deployment that a Pod's or a ReplicaSet's name suggests, or ""."""
    ending = CHILDREN["Deployment"].get(kind)
    match = ending and re.fullmatch(f"(.+){ending}", name)
    return match[1] if match else ""
