"""This module parses the kinds that keep no history: Subscriptions, reports and constraints.

Each object's state is worded like a Policy's history entry, so one grammar serves them all.
"""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from collectors.formats.decoding import Object, dig, objects_at, text_at
from collectors.policies import records
from collectors.policies.messages.meaning import TRUNCATED
from collectors.policies.parse import GROUP, classification
from collectors.policies.records import SEVERITIES, Entry, Origin, Reading, Status
from collectors.policies.states import State, worst

_RESULTS = {"pass": State.COMPLIANT, "fail": State.NONCOMPLIANT, "warn": State.NONCOMPLIANT}
# These conditions make a Subscription NonCompliant. Each puts these words before its message.
_FAILURES = {
    "ResolutionFailed": "",
    "InstallPlanFailed": "InstallPlanFailed: ",
    "BundleUnpackFailed": "BundleUnpackFailed: ",
}


def parse_subscription(item: Object) -> Reading:
    namespace, name = text_at(item, "metadata", "namespace"), records.name_of(item)
    state, text = State.COMPLIANT, "OLM reports no failure to resolve"
    time = records.moment(dig(item, "status", "lastUpdated"))
    conditions = objects_at(item, "status", "conditions")
    holding = {text_at(it, "type"): it for it in conditions if str(it.get("status")) == "True"}
    if failures := {kind: holding[kind] for kind in _FAILURES if kind in holding}:
        state = State.NONCOMPLIANT
        text = "; ".join(
            _FAILURES[kind] + (text_at(each, "message") or text_at(each, "reason"))
            for kind, each in failures.items()
        )
        began = (records.moment(each.get("lastTransitionTime")) for each in failures.values())
        time = time or max(filter(None, began), default=None)
    if not conditions and not text_at(item, "status", "state"):
        state, text = State.UNKNOWN, "OLM has not looked at it yet"
    status = Status(
        policy=f"{namespace}.{name}",
        template="ResolutionFailed",
        state=state,
        entries=(Entry(time, f"{state}; {text}"),),
        kind="Subscription",
        targets=(records.object_name("Subscription", namespace, name),),
    )
    return records.reading(Origin.SUBSCRIPTION, item, [status])


def parse_report(item: Object) -> Reading:
    """Return a reading with one status for each rule and resource in the report."""
    namespace, name = text_at(item, "metadata", "namespace"), records.name_of(item)
    found: defaultdict[tuple[str, str, str], list[Object]] = defaultdict(list)
    for result in objects_at(item, "results"):
        if result.get("result") == "skip":
            continue
        engine, rule = text_at(result, "source") or text_at(item, "source"), text_at(result, "rule")
        for resource in objects_at(result, "resources") or [item.get("scope") or {}]:
            subject = _name(resource) or records.object_name("report", namespace, name)
            template = f"{rule} on {subject}" if rule else subject
            found[engine, text_at(result, "policy") or name, template].append(result)
    statuses = [_result_status(*key, results) for key, results in found.items()]
    return records.reading(Origin.REPORT, item, statuses)


def _result_status(engine: str, policy: str, template: str, results: list[Object]) -> Status:
    state = worst(_RESULTS.get(text_at(each, "result"), State.UNKNOWN) for each in results)
    texts = {
        f"{text_at(each, 'result') or 'no result'} - {text_at(each, 'message')}" for each in results
    }
    severities = {text_at(each, "severity").lower() for each in results}
    categories = tuple(sorted({text_at(each, "category") for each in results} - {""}))
    time = max(filter(None, map(_result_time, results)), default=None)
    return Status(
        policy=policy,
        template=template,
        state=state,
        entries=(Entry(time, "; ".join([state, *sorted(texts)])),),
        kind=engine,
        severity=next((each for each in SEVERITIES if each in severities), ""),
        standards=categories,
        categories=categories,
    )


def _result_time(result: Object) -> datetime | None:
    seconds, nanos = (
        records.whole_number(dig(result, "timestamp", unit)) for unit in ("seconds", "nanos")
    )
    if not seconds or seconds >= 2**33:
        return None
    micros = nanos // 1000 if nanos and nanos < 10**9 else 0
    return datetime.fromtimestamp(seconds, UTC) + timedelta(microseconds=micros)


def parse_constraint(item: Object) -> Reading:
    kind, annotations = text_at(item, "kind"), dig(item, "metadata", "annotations")
    state, text = _audit(item)
    status = Status(
        policy=f"{kind}.{records.name_of(item)}",
        template="audit",
        state=state,
        entries=(Entry(records.moment(dig(item, "status", "auditTimestamp")), f"{state}; {text}"),),
        kind=kind,
        severity=records.severity_of(text_at(annotations, f"{GROUP}/severity")),
        **classification(annotations),
    )
    return records.reading(Origin.CONSTRAINT, item, [status])


def _audit(item: Object) -> tuple[State, str]:
    total = records.whole_number(dig(item, "status", "totalViolations"))
    # These are sorted, because Gatekeeper before 3.16 lists them in any order.
    listed = sorted(
        f"{text_at(each, 'enforcementAction') or 'deny'} - {text_at(each, 'message')} "
        f"(on {_name(each)})"
        for each in objects_at(item, "status", "violations")
    )
    errors = {
        text_at(error, "message")
        for pod in objects_at(item, "status", "byPod")
        for error in objects_at(pod, "errors")
    }
    if total and total > len(listed):
        return State.NONCOMPLIANT, "; ".join([*listed, f"{total} violations in all{TRUNCATED}"])
    if listed:
        return State.NONCOMPLIANT, "; ".join(listed)
    if errors:
        return State.UNKNOWN, "error - " + "; ".join(sorted(errors))
    if total == 0:
        return State.COMPLIANT, "The constraint has no violations"
    return State.UNKNOWN, "The constraint has not been audited yet"


def _name(resource: Object) -> str:
    kind, namespace, name = (text_at(resource, key) for key in ("kind", "namespace", "name"))
    return records.object_name(kind, namespace, name) if name else ""
