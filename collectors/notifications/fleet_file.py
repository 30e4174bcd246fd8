"""This reads the fleet file's `notifications` section, and makes the stored rules match it."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from collectors.clusters.vault import VaultError
from collectors.fleet.sections import Run
from collectors.fleet.values import Fields, Value
from collectors.formats.safeyaml import MappingNode
from collectors.notifications import filters
from collectors.notifications.delivery.destination import destination_of, set_destination
from collectors.notifications.delivery.services import LONGEST_URL
from collectors.notifications.events.query import explorer
from collectors.notifications.models import Rule
from collectors.notifications.models.rule import RANGES, SETTINGS
from collectors.notifications.saving import save_rule
from collectors.subjects.judgement import Severity

_DESTINATIONS = ("to", "to_file", "to_env")
_OF_FINDINGS = ("severity", "subjects", "checks")
# These keys go with only some kinds of rule.
_KEYS_OF = {
    "findings": (*_OF_FINDINGS, "resolved", "hourly_cap"),
    "events": ("events", "quiet_minutes", "hourly_cap"),
    "digest": ("digest", *_OF_FINDINGS, "digest_hour"),
}
_KINDS_KEYS = tuple(dict.fromkeys(key for keys in _KEYS_OF.values() for key in keys))


def read_rule(entry: Value) -> Rule:
    """Return the entry as a rule that isn't saved."""
    fields = entry.fields(["name"], [*_DESTINATIONS, "clusters", "labels", "paused", *_KINDS_KEYS])
    kind = next((key for key in ("events", "digest") if key in fields.written), "findings")
    for key in _KINDS_KEYS:
        if key in fields and key not in _KEYS_OF[kind]:
            what = "a digest" if kind == "digest" else f"a rule on {kind}"
            raise fields[key].mistake(f"It doesn't go with {what}.")
    if kind != "findings" and kind not in fields:
        raise fields[kind].mistake("Give it a value, or leave the key out.")
    rule = Rule(
        name=fields["name"].checked(_name),
        kind=fields["digest"].checked(_period) if kind == "digest" else kind,
        paused=fields["paused"].boolean(),
        severity=fields["severity"].choice(list(Severity)) or Severity.INFO.value,
        subjects=_each(fields["subjects"], filters.subject_name),
        checks=_each(fields["checks"], filters.check_name),
        clusters=_each(fields["clusters"], filters.cluster_name),
        labels=_labels(fields["labels"]),
        resolved="resolved" not in fields or fields["resolved"].boolean(),
        events=fields["events"].checked(explorer().clean) if kind == "events" else "",
        **{key: fields[key].integer(*RANGES[key]) for key in RANGES if key in fields},
    )
    given = fields[fields.one_of(*_DESTINATIONS)]
    given.checked(lambda _: set_destination(rule, _url(fields, given.key)))
    return rule


def apply_rules(rules: list[Rule], run: Run) -> Iterator[str]:
    stored = {rule.name: rule for rule in Rule.objects.order_by("name")}
    for rule in rules:
        before = stored.pop(rule.name, None)
        rule.pk, rule.fleet_file = before.pk if before else None, run.file
        changes = _changes(before, rule) if before else []
        if not before or changes or before.fleet_file != run.file:
            save_rule(rule)
        if not before or changes:
            yield f"notification {rule}: {'changed ' + ', '.join(changes) if before else 'created'}"
    for rule in stored.values():
        if run.prune and rule.fleet_file:
            yield f"notification {rule}: removed"
            rule.delete()


def _changes(before: Rule, rule: Rule) -> list[str]:
    changes = [name for name in SETTINGS if getattr(before, name) != getattr(rule, name)]
    with suppress(VaultError):  # A destination whose key is lost is replaced.
        if destination_of(before) == destination_of(rule):
            return changes
    return [*changes, "destination"]


def _url(fields: Fields, key: str) -> str:
    """No message here quotes what was given, as a URL may have been put under the wrong key."""
    text = fields[key].text()
    if key == "to":
        return text
    if "://" in text:
        raise ValueError("This looks like the URL itself, which goes under `to`.")
    if key == "to_env":
        if not (url := os.environ.get(text, "").strip()):
            raise ValueError(f"The variable {text[:100]} is empty, or isn't set.")
        return url
    with fields[key].file().open("rb") as file:
        content = file.read(4 * LONGEST_URL)
    # Windows saves text as UTF-16, or puts a mark before UTF-8.
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    if not (url := content.decode(encoding, "replace").strip()):
        raise ValueError("The file is empty.")
    return url


def _name(text: str) -> str:
    if not (0 < len(text) <= 100 and text.isprintable()):
        raise ValueError("Give one line of up to 100 characters.")
    return text


def _period(text: str) -> str:
    if text not in (Rule.Kind.DAILY, Rule.Kind.WEEKLY):
        raise ValueError("Give one of: daily, weekly.")
    return text


def _each(value: Value, check: Callable[[str], str]) -> list[Any]:
    if len(items := value.each()) > filters.MOST_VALUES:
        raise value.mistake(f"Give at most {filters.MOST_VALUES}.")
    return list(dict.fromkeys(item.checked(check) for item in items))


def _labels(value: Value) -> list[str]:
    """A mapping is written as a cluster's labels are. A list can give a key several values."""
    if isinstance(value.node, MappingNode):
        return [f"{key}={it}" for key, it in value.labels().items()]
    return _each(value, filters.label)
