"""A followed resource is watched here, from its cursor or from the oldest change that is left."""

from collections.abc import Sequence

from msgspec.structs import replace

from collectors.api import errors
from collectors.api.cursor import has_reached, is_before, newest_of, version_of
from collectors.api.listing import list_afresh
from collectors.api.scope import Change, Scope
from collectors.formats.decoding import Object, text_at

BATCH = 500
# A busy server drops its oldest change at every write, so what one 410 offers can be gone by the
# next request. Later attempts therefore start this fraction of the way from there to the head.
LEADS = (0, 0, 0.01, 0.1)


def watch_to(scope: Scope, head: str) -> bool:
    """Store the changes up to the head. Return False if only a list can catch up."""
    try:
        _Watch(scope, head).run()
    except errors.Expired:
        return False
    except errors.Forbidden:
        list_afresh(scope)  # A role may allow that much, and the error names what it lacks.
        raise
    except errors.PollError as error:
        if isinstance(error, errors.OutOfTime) or error.retry_after or not scope.keeps_failing:
            raise
        return False
    return True


class _Watch:
    def __init__(self, scope: Scope, head: str) -> None:
        self.scope, self.head, self.client = scope, head, scope.poll.client
        # After a skip, these are the UIDs of the objects that are known to have no missed version.
        self.unbroken: set[str] | None = None

    def run(self) -> None:
        leads = iter(LEADS)
        while not has_reached(self.scope.cursor.version, self.head):
            try:
                if not self._read_round():
                    return
            except errors.Expired as error:
                if (lead := next(leads, None)) is None or not self._skip_ahead(error, lead):
                    raise

    def _skip_ahead(self, error: errors.Expired, lead: float) -> bool:
        """Move the cursor to a version that the server may still hold, if there is one.

        etcd doesn't name its oldest revision, but it keeps five minutes, so the last head is tried.
        """
        cursor = self.scope.cursor
        oldest = error.oldest_version or cursor.last_head
        if not (is_before(cursor.version, oldest) and is_before(oldest, self.head)):
            return False
        version = str(int(oldest) + int(lead * (int(self.head) - int(oldest))))
        skipped = (cursor.skipped[0] if cursor.skipped else cursor.version, version)
        self.scope.cursor = replace(cursor, version=version, skipped=skipped, relist=True)
        self.unbroken = None
        return True

    def _read_round(self) -> bool:
        """Watch once, and say whether an object changed. The cursor moves only to versions read."""
        scope, changes, changed = self.scope, [], False
        version = scope.cursor.version
        try:
            for line in self.client.watch(scope.resource, scope.namespace, version):
                version = version_of(line["object"])
                if line.get("type") != "BOOKMARK":
                    changes.append(Change(line.get("type", "MODIFIED"), line["object"]))
                    changed = True
                if len(changes) == BATCH:
                    self._save(changes, version)
                    changes = []
                if has_reached(version, self.head):
                    break
        except errors.PollError:
            # The complete lines are good, and after a 410 they can't be had again.
            self._save(changes, version)
            raise
        if version != scope.cursor.version:
            self._save(changes, version)
        return changed

    def _save(self, changes: Sequence[Change], version: str) -> None:
        scope = self.scope
        if scope.cursor.skipped and changes:
            changes = self._mark_missed_versions(changes, *scope.cursor.skipped)
        newest = newest_of(scope.cursor.newest, (change.object for change in changes))
        scope.save(scope.parse(changes), newest=newest, version=version)

    def _mark_missed_versions(
        self, changes: Sequence[Change], after: str, until: str
    ) -> list[Change]:
        """Turn an object's first change into ADDED, if it may also have changed in the skip."""
        if self.unbroken is None:
            self.unbroken = self._unchanged_between(after, until)
        marked = []
        for change in changes:
            follows_skip = change.type == "MODIFIED" and _uid(change.object) not in self.unbroken
            marked.append(Change("ADDED", change.object) if follows_skip else change)
            self.unbroken.add(_uid(change.object))
        return marked

    def _unchanged_between(self, after: str, until: str) -> set[str]:
        """Only one page is read, as the server goes on dropping changes while the watch waits."""
        try:
            page = next(self.client.pages(self.scope.resource, self.scope.namespace, "", until))
        except errors.PollError:
            return set()
        return {_uid(item) for item in page["items"] if has_reached(after, version_of(item))}


def _uid(item: Object) -> str:
    return text_at(item, "metadata", "uid")
