"""This module polls stored objects, CRDs and Helm releases for the API versions that they use."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from collectors.api.errors import Forbidden, NotInstalled, PollError
from collectors.api.polling import Poll
from collectors.api.resources import Resource
from collectors.fields import digest
from collectors.formats.decoding import Object, text_at
from collectors.objects.kinds import CRD
from collectors.objects.sources import poll_kind
from collectors.removals.apis import Api
from collectors.removals.parse.gates import deprecated_versions
from collectors.removals.parse.hints import (
    IN_OBJECTS,
    WRITTEN_KINDS,
    Hint,
    Trace,
    object_hints,
    release_hints,
    release_name,
)
from collectors.removals.sources.server import served_apis
from collectors.removals.store.facts import store_crds
from collectors.removals.store.hints import replace_hints
from collectors.removals.table import REMOVALS

SECRETS = Resource("", "v1", "secrets", "Secret", namespaced=True)
_LARGE_OBJECTS_A_PAGE = 25


def collect_objects(poll: Poll) -> None:
    """What can be read is kept, even if some kind is denied."""
    hints: list[Hint] = []
    denied = None
    for resource in _kinds_to_search(poll):
        try:
            for namespace in poll.namespaces if resource.namespaced else [""]:
                for item in poll.client.objects(resource, namespace):
                    hints += object_hints(item, resource.kind)
        except Forbidden as error:
            denied = denied or error
    _store_hints(poll, IN_OBJECTS, hints)
    if denied:
        raise denied


def collect_crds(poll: Poll) -> None:
    crds = list(filter(deprecated_versions, poll_kind(CRD, poll)))
    with poll.commit(changes_data=False):
        if store_crds(poll.cluster, crds, poll.started).stored:
            poll.note_change()


def collect_releases(poll: Poll) -> None:
    """A release that can't be read fails the source, but the other releases are kept."""
    if not poll.cluster.read_helm_releases:
        raise NotInstalled("Off. Switch on “Read Helm releases” in the cluster's settings.")
    hints: list[Hint] = []
    unreadable = None
    for namespace in poll.namespaces:
        for revision in _revisions_to_upgrade(poll, namespace):
            hints += revision.hints
            unreadable = unreadable or revision.error
    _store_hints(poll, [Trace.HELM], hints)
    if unreadable:
        raise PollError(f"{unreadable}.")


def _store_hints(poll: Poll, traces: Sequence[Trace], hints: list[Hint]) -> None:
    """The same hints are stored again, as retention goes by when they were last seen."""
    found = f"{digest(*hints):x}"
    is_same = poll.is_routine and poll.source.cursor.get("hints") == found
    with poll.commit(changes_data=not is_same, hints=found):
        replace_hints(poll.cluster, traces, hints, poll.started)


class _Revision(NamedTuple):
    number: int
    hints: Sequence[Hint] = ()
    error: str = ""


def _revisions_to_upgrade(poll: Poll, namespace: str) -> Iterable[_Revision]:
    """Return the revision of each release that `helm upgrade` would start from.

    That is the newest deployed one. With none, it is the last, if that failed or was superseded.
    """
    deployed = _newest_revisions(poll, namespace, "status=deployed", skipping=())
    others = _newest_revisions(poll, namespace, "status!=deployed", skipping=deployed)
    return (others | deployed).values()


def _newest_revisions(
    poll: Poll, namespace: str, selector: str, skipping: Container[str]
) -> dict[str, _Revision]:
    newest: dict[str, _Revision] = {}
    for secret in poll.client.objects(
        SECRETS, namespace, labelSelector=f"owner=helm,{selector}", limit=_LARGE_OBJECTS_A_PAGE
    ):
        label = text_at(secret, "metadata", "labels", "version")
        name, number = release_name(secret), int(label) if label.isdecimal() else 0
        if name not in skipping and (name not in newest or number > newest[name].number):
            newest[name] = _revision(secret, number)
    return newest


def _revision(secret: Object, number: int) -> _Revision:
    if text_at(secret, "metadata", "labels", "status") not in ("deployed", "failed", "superseded"):
        return _Revision(number)
    try:
        return _Revision(number, release_hints(secret))
    except ValueError as error:
        return _Revision(number, error=str(error))


def _kinds_to_search(poll: Poll) -> Iterator[Resource]:
    """Yield the kinds that can still be written with a version that is going, at one that lasts.

    A kind that has none is left alone, or Watchkeeper would be one of its own findings.
    """
    client = poll.client
    going = (api for api in served_apis(poll) if REMOVALS[api].kind in WRITTEN_KINDS)
    for group, plural in sorted({(api.group, api.resource) for api in going}):
        lasting = [
            resource
            for version in client.groups[group]
            if Api(plural, version, group) not in REMOVALS
            for resource in client.served(group, version)
            if resource.plural == plural
        ]
        yield from lasting[:1]
