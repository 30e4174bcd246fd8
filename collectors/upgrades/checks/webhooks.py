"""This check finds webhooks that refuse requests while their Service has no ready endpoint."""

from collections.abc import Iterator

from collectors.formats.decoding import Object, objects_at, text_at, texts_at
from collectors.formats.formatting import counted
from collectors.objects.kinds import CRD
from collectors.upgrades.backends import (
    Backend,
    Backends,
    State,
    backend_of,
    conversion_backend,
    fail_closed,
)
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import MUTATING, VALIDATING
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.route import Route

_RESTORE = "Restore the workload behind it, or delete the webhook if its add-on is gone."
# A drain evicts pods, the kubelet deletes them, and their controllers create others.
_OPERATIONS_BY_RESOURCE = {
    **dict.fromkeys(["pods", "pods/*", "*", "*/*"], ("CREATE", "UPDATE", "DELETE", "*")),
    **dict.fromkeys(["pods/eviction", "*/eviction", "pods/binding"], ("CREATE", "*")),
}

STOPS_PODS = Rule(
    "webhook-stops-pods", Result.BLOCK, "Webhook {key} is down, and stops pods", _RESTORE
)
DOWN = Rule("webhook-down", Result.WARN, "Webhook {key} is down", _RESTORE)
CONVERSION = Rule(
    "conversion-down", Result.WARN, "The conversion webhook at {key} is down", "Restore it."
)
UNREAD = Rule(
    "backend-unread",
    Result.UNKNOWN,
    "The Service behind a webhook wasn't read",
    "For a snapshot, add `kubectl get services,endpointslices -o json` from that namespace.",
)


def matches_pods(webhook: Object) -> bool:
    """Say whether the webhook is called for pods or evictions, in any namespace."""
    return any(
        operation in _OPERATIONS_BY_RESOURCE.get(resource, ())
        for rule in objects_at(webhook, "rules")
        if {"", "*"} & set(texts_at(rule, "apiGroups")) and rule.get("scope") != "Cluster"
        for resource in texts_at(rule, "resources")
        for operation in texts_at(rule, "operations")
    )


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    backends = Backends(facts.objects)
    for configuration, webhook in fail_closed(facts.items(VALIDATING, MUTATING)):
        if backend := backend_of(webhook.get("clientConfig")):
            state, name = backends.state_of(backend), text_at(webhook, "name")
            why = _explained(backend, state)
            if state is State.UNREAD:
                yield UNREAD.on(configuration, why, key=name)
            elif state.is_down and matches_pods(webhook):
                effect = "It fails closed, so the pods that it matches can't move to other nodes."
                yield STOPS_PODS.on(configuration, f"{why} {effect}", key=name)
            elif state.is_down:
                effect = "It fails closed, so each write that it matches is refused."
                yield DOWN.on(configuration, f"{why} {effect}", key=name)
    for crd in facts.items(CRD):
        if backend := conversion_backend(crd):
            why = _explained(backend, state := backends.state_of(backend))
            if state is State.UNREAD:
                yield UNREAD.on(crd, why)
            elif state.is_down:
                effect = "Its objects can't be read at any other version than the stored one."
                yield CONVERSION.on(crd, f"{why} {effect}", key=str(backend))


def _explained(backend: Backend, state: State) -> str:
    return f"Its Service {backend} {state.value.format(port=backend.port)}."


def evidence(facts: Facts, route: Route) -> str:
    webhooks = [webhook for _, webhook in fail_closed(facts.items(VALIDATING, MUTATING))]
    backends = [backend_of(webhook.get("clientConfig")) for webhook in webhooks]
    backends += filter(None, map(conversion_backend, facts.items(CRD)))
    unread = " No CRD was read, so no conversion webhook was seen." * (not facts.is_read(CRD))
    if not backends:
        return f"No webhook fails closed.{unread}"
    state_of = Backends(facts.objects).state_of
    ready = sum(state_of(it) is State.READY for it in backends if it)
    outside = " The others are called outside the cluster, unseen." * (ready < len(backends))
    total = counted(len(backends), "fail-closed webhook")
    return f"Ready endpoints serve {ready:,} of {total}.{outside}{unread}"


CHECK = Check("webhooks", "Webhooks", find, evidence, needs=[VALIDATING, MUTATING])
