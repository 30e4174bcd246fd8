"""This module parses a ConfigurationPolicy or an OperatorPolicy that has no parent Policy."""

from collectors.formats.decoding import Object, dig, objects_at, text_at
from collectors.policies import records
from collectors.policies.contents import stored_contents
from collectors.policies.parse import GROUP, classification, entries_in, targets_of
from collectors.policies.records import HISTORY_LENGTH, Entry, Origin, Reading, Status, Unusable
from collectors.policies.states import State, named


def parse_standalone(item: Object) -> Reading:
    owners = objects_at(item, "metadata", "ownerReferences")
    if text_at(item, "metadata", "labels", f"{GROUP}/policy") or any(
        text_at(owner, "kind") == "Policy" and text_at(owner, "apiVersion").startswith(GROUP)
        for owner in owners
    ):
        raise Unusable("a Policy's template, whose history is in that Policy")
    name, spec = records.name_of(item), dig(item, "spec")
    state, history = (
        named(text_at(item, "status", "compliant")),
        objects_at(item, "status", "history"),
    )
    entries = entries_in(history, records.moment(dig(item, "metadata", "creationTimestamp")))
    status = Status(
        policy=f"{text_at(item, 'metadata', 'namespace')}.{name}",
        template=name,
        state=state,
        entries=tuple(sorted(set(entries))) or _present_entry(item, state),
        overflowed=len(history) >= HISTORY_LENGTH or len(entries) < len(history),
        kind=text_at(item, "kind"),
        severity=records.severity_of(text_at(spec, "severity")),
        enforcing=text_at(spec, "remediationAction").lower() == "enforce",
        targets=targets_of(spec),
        contents=stored_contents(item),
        **classification(dig(item, "metadata", "annotations")),
    )
    return records.reading(Origin.POLICY, item, [status])


def _present_entry(item: Object, state: State) -> tuple[Entry, ...]:
    """Controllers before ACM 2.15 keep no history, so the conditions give the one entry."""
    details = objects_at(item, "status", "compliancyDetails")
    conditions = [each for detail in details for each in objects_at(detail, "conditions")]
    parts = [f"{text_at(each, 'type')} - {text_at(each, 'message')}" for each in conditions]
    text = "; ".join([state, *parts])
    for condition in objects_at(item, "status", "conditions"):
        if condition.get("type") == "Compliant":
            conditions, text = [condition], text_at(condition, "message")
    times = (records.moment(condition.get("lastTransitionTime")) for condition in conditions)
    time = max(filter(None, times), default=None)
    return (Entry(time, text),) if time else ()
