"""This decodes a manifest's values against a schema, as the program that will read them does."""

from dataclasses import dataclass, field
from typing import Any

from collectors.formats.decoding import Object
from collectors.formats.releases import Minor
from collectors.kubelet.config.fields import Field, Schema, zero_of
from collectors.kubelet.config.scalars import WrongType, convert
from collectors.kubelet.config.unknown_keys import explain_unknown
from collectors.kubelet.syntax.formatting import as_json
from collectors.manifests.fields import FieldPath, dotted
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, ManifestFinding
from collectors.manifests.templating import PLACEHOLDER

_UNSET = object()


@dataclass(frozen=True)
class Dialect:
    """A dialect says how one program reads values, where they start, and what a wrong type does."""

    schema: Schema
    root: FieldPath
    on_wrong_type: Effect
    ignores_case: bool = False
    quotes_scalars: bool = False


@dataclass
class Decoded:
    """`values` is flat, by each field's proper dotted name; lists and maps are single values.

    `paths` maps a name, with any keys under it, to the place where it was typed.
    """

    values: dict[str, Any] = field(default_factory=dict)
    paths: dict[FieldPath, FieldPath] = field(default_factory=dict)
    mistyped: set[str] = field(default_factory=set)
    findings: list[ManifestFinding] = field(default_factory=list)

    def joined(self, other: "Decoded") -> "Decoded":
        return Decoded(
            self.values | other.values,
            self.paths | other.paths,
            self.mistyped | other.mistyped,
            self.findings + other.findings,
        )


def decode(value: Any, manifest: Manifest, dialect: Dialect, release: Minor) -> Decoded:
    decoder = _Decoder(manifest, dialect, release)
    if value is not None:
        decoder.decode(value, "object", "", (), dialect.root)
    return decoder.decoded


@dataclass
class _Decoder:
    manifest: Manifest
    dialect: Dialect
    release: Minor
    decoded: Decoded = field(default_factory=Decoded)

    def decode(self, value: Any, type: str, name: str, at: FieldPath, typed: FieldPath) -> Any:
        """Decode a value. `name` is its name in the schema, and `at` its key in `Decoded.paths`."""
        self.decoded.paths[at] = typed
        if isinstance(value, str) and PLACEHOLDER.search(value):
            message = f"{as_json(value)} is a template that wasn't rendered."
            self.reject(at, "unrendered-template", message, "Check the rendered output instead.")
            return _UNSET
        try:
            return self.convert(value, type, name, at, typed)
        except WrongType as error:
            subject = typed[-1] if isinstance(typed[-1], str) else f"Each item of {typed[-2]}"
            message = f"{subject} takes {error.wanted}, not {as_json(value)}."
            if type == "string" and isinstance(value, int | float) and not isinstance(value, bool):
                # It is checked as if quoted, since the advice could turn a refusal into an outage.
                self.report(typed, "wrong-type", self.dialect.on_wrong_type, message, error.fix)
                return as_json(value)
            self.reject(at, "wrong-type", message, error.fix)
            return _UNSET

    def convert(self, value: Any, type: str, name: str, at: FieldPath, typed: FieldPath) -> Any:
        if value is None and type != "duration":
            return zero_of(type)
        if type.startswith("[]"):
            if not isinstance(value, list):
                raise WrongType("a list", "Start each item with a dash, or write [a, b].")
            items = [
                self.decode(item, type[2:], f"{name}[]", (*at, index), (*typed, index))
                for index, item in enumerate(value)
            ]
            return _UNSET if _UNSET in items else items
        if type.startswith(("{}", "object")) and not isinstance(value, dict):
            raise WrongType("a mapping", "Write key: value lines under it, without dashes.")
        if type.startswith("{}"):
            entries = {
                key: self.decode(item, type[2:], name, (*at, key), (*typed, key))
                for key, item in value.items()
            }
            return {key: item for key, item in entries.items() if item is not _UNSET}
        if type == "object":
            return self.decode_object(value, name, at, typed)
        if type == "string" and self.dialect.quotes_scalars and isinstance(value, int | float):
            return as_json(value)
        return convert(value, type)

    def decode_object(self, value: Object, parent: str, at: FieldPath, typed: FieldPath) -> Object:
        """Decode an object: into its list if it is in one, or else into the flat values."""
        in_list = "[]" in parent
        members: Object = {} if in_list else self.decoded.values
        # The API server sorts keys, which settles it when two differ only in case.
        for key in sorted(value):
            known = self.field_for(key, parent, (*typed, key))
            # Go skips a null, but hands it to a duration that isn't a pointer, which refuses it.
            if not known or (value[key] is None and (known.type != "duration" or known.keeps_zero)):
                continue
            label = known.name.rpartition(".")[2] if in_list else known.name
            place = (*at, label) if in_list else (label,)
            member = self.decode(value[key], known.type, known.name, place, (*typed, key))
            if member is not _UNSET:
                members[label] = {} if known.type == "object" else member
        return members

    def field_for(self, key: str, parent: str, typed: FieldPath) -> Field | None:
        schema, prefix = self.dialect.schema, f"{parent}." if parent else ""
        known = None if "." in key else schema.get(prefix + key)
        if known is None and self.dialect.ignores_case and "." not in key:
            wanted = (prefix + key).lower()
            if known := next((f for f in schema.values() if f.name.lower() == wanted), None):
                proper = known.name.removeprefix(prefix)
                message = f"{key} counts as {proper}, but only because OpenShift ignores case here."
                self.report(typed, "key-case", Effect.RISKY, message, f"Write {proper}.")
        if known is None:
            above = dotted((*self.dialect.root, parent)).rstrip(".")
            wrapped = self.manifest.kind == "KubeletConfig"
            rule, message, fix = explain_unknown(key, above, wrapped=wrapped)
        elif known.since and self.release < known.since:
            rule, fix = "field-too-new", "Remove it until the cluster is upgraded."
            message = f"{key} came with Kubernetes {known.since}, so {self.release} drops it."
        elif known.until and self.release > known.until:
            rule, fix = "field-removed", "Remove it."
            message = f"{key} went after Kubernetes {known.until}, so {self.release} drops it."
        else:
            return known
        self.report(typed, rule, Effect.IGNORED, message, fix)
        return None

    def reject(self, at: FieldPath, rule: str, message: str, fix: str) -> None:
        self.decoded.mistyped.update(str(name) for name in at[:1])
        self.report(self.decoded.paths[at], rule, self.dialect.on_wrong_type, message, fix)

    def report(self, typed: FieldPath, rule: str, effect: Effect, message: str, fix: str) -> None:
        self.decoded.findings.append(self.manifest.finding(typed, rule, effect, message, fix))
