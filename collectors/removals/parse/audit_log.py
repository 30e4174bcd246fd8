"""This module streams an audit log, decoding only the few lines that can matter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain, islice
from typing import Any, BinaryIO

import stringzilla

from collectors.formats.decoding import decode_json
from collectors.formats.jsonstream import CutShort, JSONError, Reader, TooLarge
from collectors.removals.parse.audit_records import Call, calls_in
from collectors.removals.parse.gcloud_yaml import is_gcloud_yaml, yaml_entries
from collectors.removals.spans import Span, joined
from collectors.removals.table import GROUPS, REMOVED_APIS

CHUNK = 1 << 19
LONGEST_RECORD = 8 << 20
# In JSON that isn't by line, each failure can cost a pass over a whole record's length.
_MOST_FAILURES = 200
# An API server logs every few seconds, so a longer silence is a hole in the log.
LONGEST_SILENCE = timedelta(hours=1)

# This matches a key of each schema, in plain or quoted JSON.
_MARKER = re.compile(rb'"(?:auditID|AuditId|protoPayload)\\*"\s*:')
# The API server starts each line so. With bodies, one line can be longer than the head.
_OPENING = re.compile(rb'(?:\S+ )?\{"kind": ?"Event", ?"apiVersion": ?"audit\.k8s\.io/')
# Some exporters escape a slash, and quoting the record escapes the escape.
_SLASHES = ("/", "\\/", "\\\\\\/")
_GROUP_PREFIXES = tuple(
    f"{group}{slash}v".encode() for group in GROUPS - {""} for slash in _SLASHES
)
# These are the words to search for, each with what must end one byte before it, as `batch/v`.
_SEARCH_WORDS = {b"beta": _GROUP_PREFIXES, b"alpha": _GROUP_PREFIXES, b"/deprecated": (b"",)}


@dataclass
class Damage:
    """The records that couldn't be read, and the lines of the first few."""

    records: int = 0
    lines: list[int] = field(default_factory=list)
    cut_short: bool = False
    gave_up: bool = False

    def add(self, line: int) -> None:
        if line not in self.lines:
            self.records += 1
            self.lines = [*self.lines, line][:10]


def is_audit_log(head: bytes) -> bool:
    """Say whether a file starts with audit records, and not with something that mentions one."""
    if is_gcloud_yaml(head):
        return True
    if not _MARKER.search(head):
        return False
    if _OPENING.match(head) or _is_by_line(head):
        return True
    if not head.lstrip().startswith((b"[", b"{")):
        return False
    first_values = islice(_objects_in([head], Damage()), 5)
    return any(any(calls_in(value)) for value in first_values)


class AuditLog:
    """Iterating yields the calls to deprecated APIs. The attributes then describe the whole log."""

    def __init__(self, stream: BinaryIO) -> None:
        self.spans: list[Span] = []
        # Without ordinary reads, the log was filtered, or its policy can't see most callers.
        self.has_reads = False
        self.damage = Damage()
        self._stream = stream
        self._last: list[Call] = []

    def __iter__(self) -> Iterator[Call]:
        chunks = self._chunks()
        first = next(chunks, b"")
        chunks = chain([first], chunks)
        if is_gcloud_yaml(first):
            calls = self._calls_in(yaml_entries(chunks, LONGEST_RECORD, self.damage.add))
        elif _is_by_line(first) or _is_one_long_record(first):
            calls = self._lines(chunks)
        else:
            calls = self._calls_in(_objects_in(chunks, self.damage))
        return (call for call in calls if call.is_to_deprecated_api)

    def _chunks(self) -> Iterator[bytes]:
        """Yield whole lines, always in one buffer, as a new one costs more than searching it."""
        chunk: Any = bytearray(CHUNK)
        while size := self._stream.readinto(chunk):  # type: ignore[attr-defined]
            chunk[size:] = self._stream.readline(LONGEST_RECORD)
            yield chunk
            del chunk[CHUNK:]

    def _lines(self, chunks: Iterator[bytes]) -> Iterator[Call]:
        lines_before = 0
        for chunk in chunks:
            last_start = chunk.rfind(b"\n") + 1
            if is_too_long := len(chunk) - last_start >= LONGEST_RECORD:
                chunk = chunk[:last_start]
            self._note_times(chunk)
            for start, end in _candidates(chunk):
                calls, is_whole = _salvage(chunk[start:end])
                yield from calls
                if is_whole:
                    continue
                if end == len(chunk):
                    self.damage.cut_short = True
                else:
                    self.damage.add(lines_before + stringzilla.count(chunk, b"\n", 0, start) + 1)
            lines_before += stringzilla.count(chunk, b"\n")
            if is_too_long:
                lines_before += 1
                self.damage.add(lines_before)
                self._skip_rest_of_line()

    def _skip_rest_of_line(self) -> None:
        while (part := self._stream.readline(CHUNK)) and not part.endswith(b"\n"):
            pass

    def _note_times(self, chunk: bytes) -> None:
        """Note the time that a chunk covers. In a busy log, its last line is enough to tell."""
        before, self._last = self._last, _calls_on(chunk[chunk.rfind(b"\n", 0, -1) + 1 :]) or []
        ends = [*before[-1:], *self._last[-1:]]
        if len(ends) == 2 and abs(ends[1].logged_at - ends[0].logged_at) <= LONGEST_SILENCE:
            sample = [] if self.has_reads else chunk[: CHUNK // 8].split(b"\n")
        else:
            sample = chunk.split(b"\n")
        self._note_calls(
            [*self._last, *(call for line in sample for call in _calls_on(line) or ())]
        )

    def _note_calls(self, calls: list[Call]) -> None:
        moments = (Span(call.logged_at, call.logged_at) for call in calls)
        self.spans = joined(chain(self.spans, moments), LONGEST_SILENCE)
        self.has_reads = self.has_reads or any(
            call.verb in ("get", "list") and call.api.resource and call.api.group in GROUPS
            for call in calls
            if call.api not in REMOVED_APIS and not call.deprecated
        )

    def _calls_in(self, values: Iterable[Any]) -> Iterator[Call]:
        calls = (call for value in values for call in calls_in(value))
        while batch := list(islice(calls, 1000)):
            self._note_calls(batch)
            yield from batch


def _objects_in(chunks: Iterable[bytes], damage: Damage) -> Iterator[Any]:
    """An export may be one object too large to hold, which is no damage: its records are read."""
    failures = 0
    for value in Reader(chunks, LONGEST_RECORD).objects():
        if not isinstance(value, JSONError):
            yield value
        elif (failures := failures + 1) > _MOST_FAILURES:
            damage.gave_up = True
            damage.add(value.line)
            return
        elif isinstance(value, CutShort):
            damage.cut_short = True
        elif not isinstance(value, TooLarge):
            damage.add(value.line)


def _is_by_line(head: bytes) -> bool:
    """The first line may have lost its start to `tail`, and warnings from `oc` may come first."""
    return any(map(_calls_on, [*head.split(b"\n", 5)[:5], *head.rsplit(b"\n", 2)[-2:-1]]))


def _is_one_long_record(head: bytes) -> bool:
    """A whole export may be on one line too, but it then holds many records."""
    is_unbroken = len(head) >= LONGEST_RECORD and b"\n" not in head
    return is_unbroken and len(list(islice(_MARKER.finditer(head), 2))) < 2


def _candidates(chunk: bytes) -> list[tuple[int, int]]:
    """Return the start and end of each line that may be about a deprecated API.

    This search is most of the work, and StringZilla does it five times as fast as `re`.
    """
    lines = set()
    for word, before in _SEARCH_WORDS.items():
        position = 0
        while (position := stringzilla.find(chunk, word, position + 1)) > 0:
            if chunk.endswith(before, 0, position - 1):
                start, end = chunk.rfind(b"\n", 0, position) + 1, chunk.find(b"\n", position)
                position = len(chunk) if end < 0 else end
                lines.add((start, position))
    return sorted(lines)


def _salvage(line: bytes) -> tuple[list[Call], bool]:
    """Return a line's calls, and whether none was lost. `cat` can join two records in a line."""
    if (calls := _calls_on(line)) is not None:
        return calls, True
    calls = list(calls_in(list(_objects_in([line], damage := Damage()))))
    return calls, bool(calls) and damage == Damage()


def _calls_on(line: bytes) -> list[Call] | None:
    """Return None if the line isn't JSON. A node's name or a time may stand around the JSON."""
    try:
        return list(calls_in(decode_json(line[line.index(b"{") : line.rindex(b"}") + 1])))
    except ValueError:
        return None
