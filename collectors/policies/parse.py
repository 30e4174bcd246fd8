"""This module parses Open Cluster Management's Policy replicas and ManagedClusters."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from collectors.formats.decoding import Object, dig, objects_at, text_at
from collectors.hubs.parse import versions_in
from collectors.policies import records
from collectors.policies.contents import stored_contents
from collectors.policies.records import HISTORY_LENGTH, Entry, Origin, Reading, Status, Unusable
from collectors.policies.states import named

GROUP = "policy.open-cluster-management.io"
# The API allows no longer name, and an index may refuse one.
LONGEST_NAME = 253
_NANOSECONDS = re.compile(r"\.([0-9a-f]{15,16})\Z")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class ClusterCondition(NamedTuple):
    name: str
    available: bool
    since: datetime | None
    # These are the cluster's versions of Kubernetes and of OpenShift, as far as they are given.
    versions: tuple[str, str] = ("", "")


def parse_policy(item: Object) -> Reading:
    labels, annotations = dig(item, "metadata", "labels"), dig(item, "metadata", "annotations")
    root, details = text_at(labels, f"{GROUP}/root-policy"), objects_at(item, "status", "details")
    if not root and not details:
        raise Unusable("a root policy, whose history is in its replicas")
    namespace = text_at(item, "metadata", "namespace")
    managed_cluster = text_at(labels, f"{GROUP}/cluster-name") or namespace
    definitions = {
        text_at(template, "objectDefinition", "metadata", "name") or f"template-{index}": template
        for index, template in enumerate(objects_at(item, "spec", "policy-templates"))
    }
    reported = {
        text_at(detail, "templateMeta", "name") or f"template-{index}": detail
        for index, detail in enumerate(details)
    }
    statuses = []
    for name in definitions | reported:
        definition = dig(definitions.get(name), "objectDefinition")
        history = objects_at(reported.get(name), "history")
        entries = entries_in(history, records.moment(dig(item, "metadata", "creationTimestamp")))
        statuses.append(
            Status(
                policy=root or records.name_of(item),
                template=name,
                state=named(text_at(reported.get(name), "compliant")),
                entries=tuple(sorted(set(entries))),
                overflowed=len(history) >= HISTORY_LENGTH or len(entries) < len(history),
                managed_cluster=managed_cluster[:LONGEST_NAME],
                kind=text_at(definition, "kind"),
                severity=records.severity_of(
                    text_at(definition, "spec", "severity")
                    or text_at(definition, "metadata", "annotations", f"{GROUP}/severity")
                ),
                enforcing=_enforcing(item, definition),
                targets=targets_of(dig(definition, "spec")),
                contents=stored_contents(definition),
                **classification(annotations),
            )
        )
    return records.reading(Origin.POLICY, item, statuses)


def newest_in_policy(item: Object) -> datetime | None:
    """Return the policy's latest time. This dates a file without parsing each policy twice."""
    times = [
        entry_time(text_at(entry, "eventName"), text_at(entry, "lastTimestamp"))
        for detail in objects_at(item, "status", "details")
        for entry in objects_at(detail, "history")
    ]
    created = records.moment(dig(item, "metadata", "creationTimestamp"))
    return max(filter(None, [*times, created]), default=None)


def entries_in(history: list[Object], created: datetime | None) -> list[Entry]:
    """Return a history's entries, oldest first.

    An entry with no usable time is placed just after the previous one, or after the policy's
    creation. If the previous one has left a full history, the entry is dropped, as its time would
    differ from one reading to the next.
    """
    entries, time = [], created if len(history) < HISTORY_LENGTH else None
    for entry in reversed(history):
        own = entry_time(text_at(entry, "eventName"), text_at(entry, "lastTimestamp"))
        if time := own or (time and time + timedelta(microseconds=1)):
            entries.append(Entry(time, text_at(entry, "message")))
    return entries


# Each entry comes back in the next nine statuses, so its time is cached.
@lru_cache(maxsize=16_384)
def entry_time(event_name: str, last_timestamp: str) -> datetime | None:
    """Return an entry's time, to the microsecond if its event's name gives that.

    `lastTimestamp` has whole seconds, but the name ends in nanoseconds. Those are cut to
    microseconds, as one occurrence may be named at either precision. An event that recurred keeps
    its first name, so a name that is far from the timestamp is ignored.
    """
    stamped = records.moment(last_timestamp)
    match = _NANOSECONDS.search(event_name)
    if not match or int(match[1], 16) >= 2**63:
        return stamped
    precise = _EPOCH + timedelta(microseconds=int(match[1], 16) // 1000)
    if stamped and not timedelta(seconds=-2) < precise - stamped < timedelta(hours=1):
        return stamped
    return precise


def classification(annotations: Object | None) -> dict[str, Any]:
    """Return the standards, categories and controls that these annotations give a `Status`."""
    names = "standards", "categories", "controls"
    return {name: records.comma_list(text_at(annotations, f"{GROUP}/{name}")) for name in names}


def _enforcing(policy: Object, definition: Object | None) -> bool:
    own = text_at(definition, "spec", "remediationAction").lower()
    inherited = text_at(policy, "spec", "remediationAction").lower()
    return own != "informonly" and (inherited or own) == "enforce"


def targets_of(spec: Object | None) -> tuple[str, ...]:
    """Return the names of the objects that a template governs."""
    found = [
        (text_at(each, "objectDefinition", "kind"), dig(each, "objectDefinition", "metadata"))
        for each in objects_at(spec, "object-templates")
    ] + [("Subscription", dig(spec, "subscription"))]
    names = {
        records.object_name(kind, text_at(where, "namespace"), text_at(where, "name"))
        for kind, where in found
        if text_at(where, "name")
    }
    return tuple(sorted(names))


def parse_managed_cluster(item: Object) -> ClusterCondition:
    name, versions = records.name_of(item)[:LONGEST_NAME], versions_in(item)
    for condition in objects_at(item, "status", "conditions"):
        if condition.get("type") == "ManagedClusterConditionAvailable":
            since = records.moment(condition.get("lastTransitionTime"))
            return ClusterCondition(name, str(condition.get("status")) == "True", since, versions)
    created = records.moment(dig(item, "metadata", "creationTimestamp"))
    return ClusterCondition(name, False, created, versions)
