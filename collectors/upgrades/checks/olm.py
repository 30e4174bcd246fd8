"""This check finds OLM's operators that forbid a later OpenShift, or are not well installed."""

import json
import re
from collections.abc import Iterator

from collectors.formats.decoding import Object, dig, objects_at, text_at
from collectors.formats.formatting import counted
from collectors.formats.labels import labels_of
from collectors.formats.releases import Minor
from collectors.objects.conditions import condition
from collectors.removals.readiness.rules import LAST_OPENSHIFT_4, OPENSHIFT_5
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import CSV, SUBSCRIPTION
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.route import Route

PROPERTIES, HOME_NAMESPACE = "operatorframework.io/properties", "olm.operatorNamespace"
COPIED_FROM, _MAX_VERSION = "olm.copiedFrom", "olm.maxOpenShiftVersion"
_MINOR = re.compile(r"v?(\d{1,3})(?:\.(\d{1,5}))?(?:\.0)?", re.ASCII)
_FAILURES = "ResolutionFailed", "InstallPlanFailed", "BundleUnpackFailed", "CatalogSourcesUnhealthy"

_UPGRADE = "Upgrade the operator first, through its Subscription."
TOO_OLD = Rule("max-openshift-version", Result.BLOCK, "{key} forbids a later OpenShift", _UPGRADE)
MALFORMED = Rule(
    "bad-max-openshift-version", Result.BLOCK, "{key} has a malformed maxOpenShiftVersion", _UPGRADE
)
NOT_INSTALLED = Rule(
    "csv-not-succeeded",
    Result.WARN,
    "{key} has not succeeded",
    "Repair the operator, or remove it.",
)
SUBSCRIPTION_FAILS = Rule(
    "subscription-failing",
    Result.WARN,
    "Subscription {object} has {key}",
    "Mend the cause that the message names, or the operator can't be upgraded.",
)


def is_original(csv: Object) -> bool:
    """Say whether this is the operator's own CSV, and not a copy in a namespace that it serves."""
    namespace = text_at(csv, "metadata", "namespace")
    home = text_at(csv, "metadata", "annotations", HOME_NAMESPACE) or namespace
    is_copy = COPIED_FROM in labels_of(csv) or dig(csv, "status", "reason") == "Copied"
    return home == namespace and not is_copy


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    for csv in filter(is_original, facts.items(CSV)):
        name, phase = text_at(csv, "metadata", "name"), text_at(csv, "status", "phase")
        if not route.is_patch:
            yield from _limit(csv, name, route)
        if phase != "Succeeded":
            message = f"Its phase is {phase or 'not set'}. {text_at(csv, 'status', 'message')}"
            yield NOT_INSTALLED.on(csv, message.strip(), key=name)
    for subscription in facts.items(SUBSCRIPTION):
        for failure in _FAILURES:
            if (found := condition(subscription, failure)).status == "True":
                yield SUBSCRIPTION_FAILS.on(subscription, found.explanation, key=failure)


def _limit(csv: Object, name: str, route: Route) -> Iterator[Obstacle]:
    values = _max_versions(csv)
    if not values:
        return
    match = _MINOR.fullmatch(values[0].strip())
    if match is None or len(values) > 1:
        message = f"OLM refuses every minor upgrade, as it can't read “{', '.join(values)}”."
        yield MALFORMED.on(csv, message, key=name)
        return
    limit = Minor(int(match[1]), int(match[2] or 0))
    highest = OPENSHIFT_5 if limit == LAST_OPENSHIFT_4 else limit  # OLM takes these two as one.
    if hop := route.reaching(highest.next):
        message = f"Its maxOpenShiftVersion is {limit}, so OLM refuses {hop}."
        yield TOO_OLD.on(csv, message, hop, name)


def _max_versions(csv: Object) -> list[str]:
    """Numbers are kept as text, or 4.10 would be read as 4.1."""
    annotation = text_at(csv, "metadata", "annotations", PROPERTIES)
    if _MAX_VERSION not in annotation:
        return []
    try:
        properties = objects_at(
            json.loads(annotation, parse_float=str, parse_int=str), "properties"
        )
    except (ValueError, RecursionError):
        return ["properties that aren't JSON"]
    return [text_at(it, "value") for it in properties if it.get("type") == _MAX_VERSION]


def evidence(facts: Facts, route: Route) -> str:
    count = sum(map(is_original, facts.items(CSV)))
    if not count:
        return "OLM has installed no operator."
    operators = counted(count, "operator")
    return f"It has {operators}. Each has succeeded, and none forbids {route.destination}."


CHECK = Check(
    *("olm-operators", "OLM operators", find, evidence),
    needs=[CSV],
    needs_version=True,
    only_openshift=True,
)
