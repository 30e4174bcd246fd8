"""These rules find an object whose apiVersion was updated while its fields were not."""

import json
from collections.abc import Iterator

from collectors.formats.decoding import dig
from collectors.manifests.fields import FieldPath, find
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, Report
from collectors.removals.lint.migration_guide import CHANGES, Change, Fault


def check_fields(manifest: Manifest) -> Report:
    report, context = Report(), manifest.context
    for change in CHANGES.get(manifest.type, ()):
        for path, message in _faults(manifest, change):
            if change.fault is not Fault.MISSING:
                words = "old-field", Effect.REFUSED, message, change.fix
                report.findings.append(manifest.finding(path, *words))
            elif context.may_be_partial or context.has_gaps:
                reason = (
                    f"Whether {manifest.field_name(path)}, which is required, is set elsewhere."
                )
                report.not_checked.append(manifest.not_checked("missing-field", reason, path))
            else:
                words = "missing-field", Effect.REFUSED, message, change.fix
                report.findings.append(manifest.finding(path, *words))
    return report


def fields_to_store(manifest: Manifest) -> dict[FieldPath, object]:
    """Return the fields that the rules read, if the object has a fault.

    Where a rule asks only whether a field is set, "set" stands for its value, which may be secret.
    """
    changes, fields = CHANGES.get(manifest.type, ()), dict[FieldPath, object]()
    if not any(any(_faults(manifest, change)) for change in changes):
        return {}
    for change in changes:
        for above, parent in find(manifest.body, change.under):
            for pattern in filter(None, (change.field, change.beside)):
                for path, value in find(parent, pattern):
                    is_name = change.fault is Fault.REPEATED and isinstance(value, str)
                    if is_name or value in (*change.values, "", []):
                        fields[*above, *path] = value
                    else:
                        fields.setdefault((*above, *path), "set")
    return fields


def _faults(manifest: Manifest, change: Change) -> Iterator[tuple[FieldPath, str]]:
    version, keys, seen = manifest.api_version, change.field.split("."), set()
    for above, parent in find(manifest.body, change.under):
        path, value = (*above, *keys), dig(parent, *keys)
        if change.fault is Fault.MISSING:
            if value in (None, "", []) and find(parent, change.beside):
                yield path, f"{version} requires {change.field}."
        elif change.fault is Fault.GONE and value is not None:
            yield path, f"{version} has no {change.field} here."
        elif change.fault is Fault.VALUE and value in change.values:
            yield path, f"{version} doesn't allow {change.field}: {json.dumps(value)}."
        elif change.fault is Fault.REPEATED and isinstance(value, str):
            if value in seen:
                yield path, f"{version} doesn't allow two items with the {change.field} {value}."
            seen.add(value)
