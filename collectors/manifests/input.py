"""This reads lint's input files, passes on each object in them, and gathers the outcome."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from collectors.manifests.fields import search
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import PastLimit, Reader, Unreadable
from collectors.manifests.recognizing import is_broken_object, is_broken_text, resembles_object
from collectors.manifests.report import NotChecked, Report
from collectors.manifests.roles import Role
from collectors.manifests.silencing import Comments, Silenced
from collectors.manifests.splitting import Document, documents_in
from collectors.manifests.templating import TEMPLATED
from collectors.manifests.wrappers.table import with_implied_type
from collectors.manifests.wrappers.unwrapping import unwrap

PATCH, UNREAD_RESOURCE = "kustomize-patch", "kustomize-resource"
PATCH_REASON = "A patch means nothing alone. --kustomize checks it merged with its base."

_NO_OBJECT = "no Kubernetes object here: a manifest has an apiVersion and a kind"
_KUSTOMIZATION_REASON = "What it lists and patches. Run watchkeeper lint on its folder."
_TEMPLATE_REASON = "A chart's template. Check its output: helm template CHART | watchkeeper lint -"
_DIRECTIVES = b"$patch", b"$retainKeys", b"$setElementOrder", b"$deleteFromPrimitiveList"


@dataclass
class Outcome:
    """An outcome has the findings on some input, and what was unreadable or left out."""

    report: Report = field(default_factory=Report)
    unreadable: list[Unreadable] = field(default_factory=list)
    silenced: list[Silenced] = field(default_factory=list)
    objects: int = 0
    # These count the files in folders that are no manifests, and the paths that were excluded.
    passed_over: int = 0
    excluded: int = 0


class Input:
    def __init__(self, take: Callable[[list[Manifest]], object]) -> None:
        self.outcome, self._take, self._comments = Outcome(), take, Comments()

    def read(
        self, stream: io.BufferedReader, file: str, role: Role = Role.WHOLE, *, named: bool = True
    ) -> bool:
        """Read a file, and return whether it is a manifest. One that was `named` has to be."""
        reader, faults, is_manifest = Reader(file), [], False
        for document in documents_in(stream):
            if role is Role.CHART_TEMPLATE and b"{{" in document.data:
                self.skip(NotChecked(file, "template", TEMPLATED, _TEMPLATE_REASON))
                return False
            try:
                self._comments.read(document, file)
                for manifest in map(with_implied_type, reader.manifests(document)):
                    if manifest.kind and manifest.api_version:
                        is_manifest = True
                        self.add(manifest, reader, _role_of(manifest, document, role))
                    elif role is not Role.PATCH and is_broken_object(manifest):
                        is_manifest = True
                        faults.append(_without_type(manifest))
                    elif role.is_judged and resembles_object(manifest):
                        faults.append(_without_type(manifest))
            except Unreadable as error:
                if role is Role.IN_CHART and b"{{" in document.data:
                    self.skip(NotChecked(file, "template", TEMPLATED, _TEMPLATE_REASON))
                    return False
                is_manifest |= is_broken_text(document.data)
                faults.append(error.with_traceback(None))
                if isinstance(error, PastLimit):
                    break
        if role is Role.PATCH:
            self.skip(NotChecked(file, "patch", PATCH, PATCH_REASON))
        if named and not (is_manifest or faults or role.is_listed):
            faults.append(Unreadable(file, None, _NO_OBJECT))
        if is_manifest := is_manifest or named or role.is_listed:
            self.outcome.unreadable += faults
        return is_manifest

    def add(self, manifest: Manifest, reader: Reader, role: Role = Role.WHOLE) -> None:
        if role is Role.UNLISTED_PATCH:
            self.skip(manifest.not_checked(PATCH, PATCH_REASON))
        if not role.is_judged:
            return
        if manifest.group == "kustomize.config.k8s.io":
            self.skip(manifest.not_checked(UNREAD_RESOURCE, _KUSTOMIZATION_REASON))
        if role.may_be_partial:
            manifest = replace(manifest, context=replace(manifest.context, may_be_partial=True))
        found = unwrap(manifest, reader, in_template=role is Role.IN_POLICY)
        self.outcome.objects += len(found.manifests)
        self.outcome.report.not_checked += found.not_checked
        self.outcome.unreadable += found.unreadable
        self._take(found.manifests)

    def skip(self, item: NotChecked) -> None:
        self.outcome.report.not_checked.append(item)

    def finish(self, checked: Report) -> Outcome:
        """Add what the checkers found, apart from the findings that a comment silences."""
        outcome = self.outcome
        for found in *checked.findings, *self._comments.faults:
            if reason := self._comments.reason_for(found):
                outcome.silenced.append(Silenced(found, reason))
            else:
                outcome.report.findings.append(found)
        outcome.report.not_checked += checked.not_checked
        outcome.report = outcome.report.distinct()
        outcome.report.findings.sort(key=lambda it: (it.file, it.line or 0, it.field, it.rule))
        outcome.report.not_checked.sort(key=lambda it: it.file)
        return outcome


def _role_of(manifest: Manifest, document: Document, of_file: Role) -> Role:
    """An object with a directive such as $patch is a patch, even if no kustomization lists it."""
    if of_file.is_judged and b"$" in document.data:
        keys = (str(path[-1]).encode() for path, _ in search(manifest.body, _DIRECTIVES))
        if any(key.partition(b"/")[0] in _DIRECTIVES for key in keys):
            return Role.UNLISTED_PATCH
    return of_file


def _without_type(manifest: Manifest) -> Unreadable:
    lacks = " and no ".join(key for key in ("apiVersion", "kind") if not manifest.body.get(key))
    problem = f"this object has no {lacks or 'usable apiVersion and kind'}"
    return Unreadable(manifest.file, manifest.line(()), problem)
