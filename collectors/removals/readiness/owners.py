"""This module decides whose job it is to change a caller, from its user and its user agent."""

import re
from enum import StrEnum
from functools import lru_cache


class Owner(StrEnum):
    """The owners are listed from the least to the most likely to have work to do."""

    HARMLESS = "harmless"
    PLATFORM = "platform"
    PERSON = "person"
    WORKLOAD = "workload"


_ACCOUNT = "system:serviceaccount:"
_CONTROL_PLANE = "kube-(apiserver|controller-manager|scheduler)|cluster-policy-controller"
# These are the release payload's namespaces. Operators that people add, such as those in
# openshift-operators or openshift-gitops, are not replaced by a cluster upgrade.
_PAYLOAD = (
    "(apiserver|authentication|cloud|cluster|config|console|controller-manager|dns|etcd|image"
    "|infra|ingress|insights|machine|marketplace|monitoring|multus|network|oauth-apiserver"
    "|operator-lifecycle-manager|ovn-kubernetes|route-controller-manager|sdn|service-ca"
    "|catalogd|operator-controller|user-workload-monitoring"
    "|kube-(apiserver|controller-manager|scheduler|storage-version-migrator|proxy))"
)

# The first rule whose two patterns match the whole user and the agent's product decides.
_RULES = [
    (re.compile(user, re.DOTALL), re.compile(agent, re.DOTALL), owner)
    for user, agent, owner in [
        # These call every API that the server offers, and stop when it is gone.
        (
            f"{_ACCOUNT}kube-system:(generic-garbage-collector|namespace-controller)",
            ".*",
            Owner.HARMLESS,
        ),
        (
            "system:(kube-controller-manager|cluster-policy-controller|apiserver)",
            ".*",
            Owner.HARMLESS,
        ),
        # The installer's bootstrap control plane runs with the administrator's certificate.
        ("system:admin", f"{_CONTROL_PLANE}|cluster-version-operator", Owner.HARMLESS),
        (f"{_ACCOUNT}openshift-cluster-observability-operator:.*", ".*", Owner.WORKLOAD),
        (f"{_ACCOUNT}openshift-{_PAYLOAD}(-[^:]*)?:.*", ".*", Owner.PLATFORM),
        (f"{_ACCOUNT}kube-system:.*", f"{_CONTROL_PLANE}|cloud-controller-manager", Owner.PLATFORM),
        (f"{_ACCOUNT}(kube-system:kube-proxy|(gke|gmp)-[^:]*system:.*)", ".*", Owner.PLATFORM),
        (
            "system:(kube-|node:|openshift-|ovn-node:|multus:|gke-|addon-manager).*",
            ".*",
            Owner.PLATFORM,
        ),
        ("eks:.*|aksService", ".*", Owner.PLATFORM),
        ("system:admin", ".*", Owner.PERSON),
        (r"system:.*|.*\.gserviceaccount\.com", ".*", Owner.WORKLOAD),
    ]
]


@lru_cache(maxsize=4096)
def owner_of(user: str, agents: tuple[str, ...]) -> Owner:
    """A user with several agents is judged by the one that most needs work."""
    owners = {_owner(user, agent.partition("/")[0]) for agent in agents} or {_owner(user, "")}
    return max(owners, key=list(Owner).index)


def short_name(user: str) -> str:
    """Shorten a service account to `monitoring/kube-state-metrics`, and leave other users alone."""
    return user.removeprefix(_ACCOUNT).replace(":", "/") if user.startswith(_ACCOUNT) else user


def caller_name(user: str) -> str:
    return short_name(user) or "unnamed callers"


def _owner(user: str, product: str) -> Owner:
    for users, products, owner in _RULES:
        if users.fullmatch(user) and products.fullmatch(product):
            return owner
    return Owner.PERSON
