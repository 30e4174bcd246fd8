"""This reads the entries of an object's `status.conditions`."""

from datetime import datetime
from typing import NamedTuple

from collectors.formats.decoding import Object, objects_at, parse_time, text_at

# A subject that reads conditions needs these fields of them. Heartbeats are left out.
CONDITIONS = {
    "conditions": dict.fromkeys(["type", "status", "reason", "message", "lastTransitionTime"], True)
}


class Condition(NamedTuple):
    """`status` is "True", "False" or "Unknown", or is empty if there is no such condition."""

    status: str = ""
    reason: str = ""
    message: str = ""
    since: datetime | None = None

    @property
    def explanation(self) -> str:
        return self.message.strip() or self.reason or "No reason is given."


def condition(item: Object, name: str) -> Condition:
    return condition_among(objects_at(item, "status", "conditions"), name)


def condition_among(conditions: list[Object], name: str) -> Condition:
    for each in conditions:
        if each.get("type") == name:
            # YAML that was typed without quotes gives a boolean, which has the same spelling.
            status = str(each.get("status", "Unknown"))
            since = parse_time(each.get("lastTransitionTime"))
            return Condition(status, text_at(each, "reason"), text_at(each, "message"), since)
    return Condition()
