"""This opens wrappers at any depth, and gives each object inside its true line and path."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from collectors.formats.decoding import text_at
from collectors.formats.safeyaml import MappingNode, Node, pairs_of
from collectors.manifests.fields import EACH, FieldPath, find, steps_of
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import PastLimit, Reader, Unreadable, is_list
from collectors.manifests.report import NotChecked
from collectors.manifests.templating import (
    PLACEHOLDER,
    TEMPLATED,
    VARIABLE,
    Masked,
    filled_in,
    mask,
    templated_fields,
)
from collectors.manifests.wrappers.embedded import documents_at
from collectors.manifests.wrappers.table import Applied, Wrapper, wrappers_of

MAX_WRAPPERS = 10

_SUBSTITUTE = "kustomize.toolkit.fluxcd.io/substitute"
_LIST = Wrapper("items[]", applied=lambda *_: Applied.MERGED)


@dataclass
class Unwrapped:
    """`manifests` holds the outermost object and those inside it, as far as they can be judged."""

    manifests: list[Manifest] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)


def unwrap(manifest: Manifest, reader: Reader, *, in_template: bool = False) -> Unwrapped:
    """Raise `PastLimit` if there are too many wrappers, or the text in one is past a limit."""
    unwrapper = _Unwrapper(reader)
    unwrapper.visit(manifest, depth=0, in_template=in_template)
    return unwrapper.found


@dataclass
class _Unwrapper:
    reader: Reader
    found: Unwrapped = field(default_factory=Unwrapped)

    def visit(self, manifest: Manifest, depth: int, in_template: bool) -> None:
        if depth > MAX_WRAPPERS:
            problem = f"objects are wrapped in one another over {MAX_WRAPPERS} deep"
            raise PastLimit(self.reader.file, manifest.line(()), problem)
        manifest = _with_templated_fields(manifest) if in_template else _with_variables(manifest)
        if not self.has_type(manifest):
            return
        if is_list(manifest.body):
            wrappers = [_LIST]
        else:
            wrappers = wrappers_of(manifest)
            self.found.manifests.append(manifest)
        for wrapper in wrappers:
            has_templates = in_template or wrapper.has_templates
            for inner in self.objects_in(_as_holder(manifest, wrapper), wrapper, has_templates):
                self.visit(inner, depth + 1, has_templates)

    def has_type(self, manifest: Manifest) -> bool:
        for key, text in zip(("apiVersion", "kind"), manifest.type, strict=True):
            if PLACEHOLDER.search(text) or manifest.context.is_templated((key,)):
                self.skip_template(manifest, (key,))
                return False
            if not text:
                reason = f"{manifest.field_name(())} has no {key}."
                self.found.not_checked.append(manifest.not_checked("incomplete-object", reason))
                return False
        return True

    def objects_in(self, holder: Manifest, wrapper: Wrapper, templated: bool) -> Iterator[Manifest]:
        if wrapper.in_text is None:
            yield from self.objects_at(holder, wrapper.path, wrapper, Masked(""))
            return
        for path, text in wrapper.texts_in(holder.body):
            masked = mask(text) if templated and "{{" in text else Masked(text)
            for document in self.documents(holder, path, masked, wrapper):
                yield from self.objects_at(document, wrapper.in_text, wrapper, masked)

    def documents(
        self, holder: Manifest, path: FieldPath, masked: Masked, wrapper: Wrapper
    ) -> list[Manifest]:
        if masked.text.lstrip().startswith("#!"):
            reason = f"What the script in {holder.field_name(path)} writes."
            self.found.not_checked.append(holder.not_checked("script", reason, path))
            return []
        if masked.writing:
            self.skip_template(holder, path)
        try:
            return documents_at(holder, path, masked.text, self.reader)
        except PastLimit:
            raise
        except Unreadable as error:
            if masked.blanked or PLACEHOLDER.search(masked.text) or wrapper.is_chart_values:
                self.skip_template(holder, path)
            else:
                problem = f"in {holder.field_name(path)}: {error.problem}"
                self.found.unreadable.append(Unreadable(error.file, error.line, problem))
            return []

    def objects_at(
        self, holder: Manifest, pattern: str, wrapper: Wrapper, masked: Masked
    ) -> Iterator[Manifest]:
        self.skip_unusable_fields(holder, pattern)
        for path, value in wrapper.find(holder.body, pattern):
            applied = wrapper.applied(holder.body, path)
            if masked.blanked and path and _repeats_a_key(holder.node_at(path[:-1])):
                self.skip_template(holder, path[:-1])
                continue
            if not isinstance(value, dict) or applied is Applied.NEVER:
                continue
            inner = holder.part(path, value)
            if applied is Applied.AS_PATCH:
                reason = "Its patches mean nothing alone. Check the Policies that it generates."
                self.found.not_checked.append(holder.not_checked("generator-patch", reason))
            elif applied is Applied.UNKNOWN:
                self.skip_template(holder, (*path[:-1], "complianceType"))
            elif masked.reads_release and masked.is_conditional(inner.node):
                reason = f"A template may apply {inner.field_name(())} only to some releases."
                self.found.not_checked.append(inner.not_checked(TEMPLATED, reason))
            else:
                yield _as_applied(inner, applied, masked)

    def skip_unusable_fields(self, holder: Manifest, pattern: str) -> None:
        """List the fields on the way to the objects that hold a template, or the wrong type."""
        steps = steps_of(pattern)
        for length in range(len(steps) + 1):
            for path, value in find(holder.body, ".".join(steps[:length])):
                if isinstance(value, str) and PLACEHOLDER.search(value):
                    self.skip_template(holder, path)
                elif isinstance(value, dict) and steps[length : length + 1] == (EACH,):
                    reason = f"{holder.field_name(path)} is a mapping, where a list belongs."
                    self.found.not_checked.append(holder.not_checked("not-a-list", reason, path))

    def skip_template(self, manifest: Manifest, path: FieldPath) -> None:
        reason = filled_in(manifest.field_name(path))
        self.found.not_checked.append(manifest.not_checked(TEMPLATED, reason, path))


def _as_holder(manifest: Manifest, wrapper: Wrapper) -> Manifest:
    """Return the wrapper with the context that its objects start from."""
    # Each object's templated fields are found again, once its text is parsed.
    context = replace(manifest.context, templated=())
    if wrapper.sends_elsewhere:
        in_config_map = manifest.kind == "ConfigMap"
        context = replace(context, destination=context.within, is_in_config_map=in_config_map)
    return replace(manifest, context=context)


def _as_applied(inner: Manifest, applied: Applied, masked: Masked) -> Manifest:
    body, context = inner.body, inner.context
    if applied is Applied.AS_REFERENCE:
        name = text_at(body, "metadata", "name") or text_at(body, "name")
        body = {"apiVersion": inner.api_version, "kind": inner.kind, "metadata": {"name": name}}
    context = replace(
        context,
        may_be_partial=applied is not Applied.WHOLE,
        has_gaps=context.has_gaps or masked.has_gaps_in(inner.node),
        # Objects under different conditions may never meet.
        destination=context.within if masked.is_conditional(inner.node) else context.destination,
    )
    return replace(inner, body=body, context=context)


def _repeats_a_key(entry: Node | None) -> bool:
    """A template's branches may each give an entry its complianceType, or its object."""
    keys = [key.value for key, _ in pairs_of(entry)] if isinstance(entry, MappingNode) else []
    return len(set(keys)) < len(keys)


def _with_templated_fields(manifest: Manifest) -> Manifest:
    """If a template leaves lines out, it may choose among repeated keys, so they are templated."""
    fields = templated_fields(manifest.body)
    if manifest.context.has_gaps:
        fields += [path for path, _ in manifest.duplicate_keys()]
    return manifest.with_templated(fields)


def _with_variables(manifest: Manifest) -> Manifest:
    """Flux may fill in the variables of any object that doesn't opt out."""
    metadata = manifest.body.get("metadata")
    if any(text_at(metadata, key, _SUBSTITUTE) == "disabled" for key in ("labels", "annotations")):
        return manifest
    return manifest.with_templated(templated_fields(manifest.body, VARIABLE))
