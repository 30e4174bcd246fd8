import gzip
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.files import documents, limits
from collectors.files.limits import Broken, NotAnObject
from collectors.files.pod_logs import without_pod_logs
from collectors.files.streams import HEAD, Stream
from collectors.formats.jsonstream import Reader
from collectors.formats.safeyaml import composer
from tests.files.builders import as_json, as_lines, as_yaml, event, listed

EVENTS = [event("web-1.a"), event("web-2.b", count=7)]
BARE = [{k: v for k, v in item.items() if k not in ("apiVersion", "kind")} for item in EVENTS]
FORMS = {
    "json list": as_json(listed(*EVENTS)),
    "yaml list": as_yaml(listed(*EVENTS)),
    "list on one line": as_lines(listed(*EVENTS)),
    "list with no last newline": as_lines(listed(*EVENTS)).strip(),
    "typed list": as_json({"kind": "EventList", "apiVersion": "v1", "items": BARE}),
    "typed list, kind last": as_yaml({"kind": "EventList", "apiVersion": "v1", "items": BARE}),
    "list of lists": as_json(listed(listed(EVENTS[0]), listed(EVENTS[1]))),
    "json array": as_json(EVENTS),
    "yaml array": as_yaml(EVENTS),
    "json lines": as_lines(*EVENTS),
    "json lines with no kinds": as_lines(*BARE),
    "json documents": b"".join(map(as_json, EVENTS)),
    "yaml documents": as_yaml(*EVENTS),
    "empty documents": b"---\n# note\n---\n" + as_yaml(EVENTS[0], None, {}, EVENTS[1]) + b"---\n",
    "appended yaml lists": b"".join(as_yaml(listed(item)) for item in EVENTS),
    "appended yaml objects": b"".join(map(as_yaml, EVENTS)),
    "null items first": as_yaml({**listed(), "items": None}, listed(*EVENTS)),
    "unquoted dates": as_yaml(listed(*EVENTS)).replace(b"'2024", b"2024").replace(b"Z'", b"Z"),
    "watch events": as_lines(*({"type": "ADDED", "object": item} for item in EVENTS)),
    "event router": as_lines(*({"verb": "ADDED", "event": item} for item in BARE)),
    "event router among its own log": b"W0701 1 reflector.go: watch closed\n".join(
        [as_lines({"verb": "ADDED", "event": item}) for item in BARE]
    ),
    "openshift logging": as_lines(*({"kubernetes": {"event": item}} for item in BARE)),
    "cloud logging as yaml": as_yaml(*({"insertId": "a", "jsonPayload": it} for it in EVENTS)),
    "elasticsearch hits": as_json([{"_index": "k", "_source": item} for item in EVENTS]),
    "kyaml": b"---\n" + as_json(listed(*EVENTS)).replace(b'"kind"', b"kind"),
    "warning first": b"Warning: v1beta1 Event is deprecated\n" + as_json(listed(*EVENTS)),
    "prompt first": b"$ oc get events -o yaml\n" + as_yaml(listed(*EVENTS)),
}
SAVED = {
    "as is": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "powershell": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "gzip of utf-16": lambda data: gzip.compress(data.decode().encode("utf-16")),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_dump_gives_the_same_objects(scan, form, saved):
    result = scan(SAVED[saved](FORMS[form]))
    assert (result.objects, result.summary.faults, result.summary.skips) == (EVENTS, [], [])


@pytest.mark.parametrize("write", [as_json, as_yaml, as_lines])
def test_a_list_without_its_last_page_is_a_loss(scan, write):
    def page(item, version="7", **metadata):
        return write({**listed(item), "metadata": {"resourceVersion": version, **metadata}})

    first, last = page(EVENTS[0], **{"continue": "ey"}), page(EVENTS[1], **{"continue": ""})
    for whole in scan(first, last), scan(last, first), scan(first + last):
        assert (len(whole.objects), whole.summary.faults) == (2, [])
    for part in scan(first), scan(first, page(EVENTS[1], version="8")):
        assert part.objects[0] == EVENTS[0]
        assert "its last page isn't among the files" in part.losses[0]


def test_nuls_in_place_of_a_dumps_start_are_a_loss(scan):
    result = scan(bytes(100_000) + as_lines(event("lost"), *EVENTS))
    assert result.objects == EVENTS
    assert "dump, line 1" in result.losses[0]


@pytest.mark.parametrize("write", [as_json, as_yaml, as_lines])
def test_a_list_larger_than_the_limit_on_an_object_is_streamed(scan, monkeypatch, write):
    monkeypatch.setattr(limits, "MAX_OBJECT", 100_000)
    events = [event(f"web-{number}.a") for number in range(600)]
    assert scan(write(listed(*events))).objects == events


def test_a_long_list_among_json_lines_is_streamed(scan, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OBJECT", 1000)
    assert len(scan(as_lines(event(), listed(*EVENTS * 9), event())).objects) == 20


@pytest.mark.parametrize("write", [as_json, as_yaml, as_lines])
def test_an_object_past_the_limit_is_reported(scan, monkeypatch, write):
    monkeypatch.setattr(limits, "MAX_OBJECT", limits.MIB)
    result = scan(write(listed(event(), event(message="x" * 2 * limits.MIB))))
    assert len(result.objects) == 1
    assert "an object is over 1 MiB" in result.summary.problems[0]


@pytest.mark.parametrize("write", [as_json, as_yaml, as_lines])
def test_nesting_has_one_limit_in_every_format(scan, write):
    deep = json.loads("[" * 120 + "]" * 120)
    assert "nested over 100" in scan(write(event(related=deep))).summary.problems[0]


@pytest.mark.parametrize("write", [as_json, as_yaml, as_lines])
def test_nul_and_stray_bytes_are_replaced(scan, write):
    data = write(event(message="a\0b STRAY")).replace(b"STRAY", b"\xe9")
    assert scan(data).objects[0]["message"] == "a\ufffdb \ufffd"


@pytest.mark.parametrize("place", [0, 1, 500])
def test_a_line_past_the_limit_loses_only_itself(scan, place):
    events = [event(f"web-{number}.a") for number in range(999)]
    huge = event("huge", message="x" * 9 * limits.MIB)
    result = scan(as_lines(*events[:place], huge, *events[place:]))
    assert result.objects == events
    assert result.summary.problems == [f"dump, line {place + 1}: an object is over 8 MiB"]


def test_lines_keep_their_numbers_after_many_blank_ones(scan):
    result = scan(as_lines(EVENTS[0]) + b" \r\n" * 200_000 + b"oops\n" + as_lines(EVENTS[1]))
    assert result.objects == EVENTS
    assert result.summary.problems[0].startswith("dump, line 200002: ")


def test_the_limit_on_values_is_for_each_object_of_a_yaml_file(scan, monkeypatch):
    monkeypatch.setattr(composer, "MAX_VALUES", 100)
    events = [event(f"web-{number}.a") for number in range(50)]
    appended = b"".join(map(as_yaml, events))
    for data in as_yaml(listed(*events)), as_yaml(*events), appended:
        assert scan(data).objects == events
    result = scan(as_yaml(listed(EVENTS[0], event(related=[1] * 100))))
    assert result.objects == EVENTS[:1]
    assert "over 100 keys and values" in result.summary.problems[0]


def test_a_fault_far_into_a_yaml_file_is_explained_at_its_line(scan):
    start = as_yaml(listed(*[event()] * 1200)) + b"---\nkind: Event\n"
    line = start.count(b"\n") + 1
    for fault, cause in (b"\tbad: 1\n", "a tab indents"), (b"\x01\n", "control characters"):
        assert f"line {line}: {cause}" in scan(start + fault).summary.problems[0]


@pytest.mark.parametrize("size", [1, 7, 4096])
@pytest.mark.parametrize("write", [as_json, as_yaml])
def test_a_cluster_info_dump_is_read_around_its_pod_logs(write, size):
    pod_log = (
        b"==== START logs for container a of pod b/c ====\n"
        + as_lines(event("logged"))
        + b"no newline==== END logs for container a of pod b/c ====\n"
    )
    nodes = write({"kind": "NodeList", "apiVersion": "v1", "items": [], "pad": "x" * HEAD})
    lists = [write({"kind": "EventList", "apiVersion": "v1", "items": [item]}) for item in BARE]
    data = nodes + lists[0] + pod_log * 2 + lists[1] + pod_log[:60]
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    *found, last = documents.objects_in(without_pod_logs(Stream(chunks)))
    assert [item for item in found if isinstance(item, dict)][:1] == EVENTS[:1]
    assert "cut short in a pod's log" in last.cause
    whole = documents.objects_in(without_pod_logs(Stream([data + pod_log[60:]])))
    assert [item for item in whole if not isinstance(item, documents.ListEnd)] == EVENTS


def test_a_broken_json_line_loses_only_itself(scan):
    result = scan(as_lines(EVENTS[0]) + b'{"kind": "Eve\n' + as_lines(EVENTS[1]))
    assert result.objects == EVENTS
    assert result.summary.problems[0].startswith("dump, line 2: ")


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (as_json(listed(*EVENTS)).replace(b": 7", b": seven"), "line 40: expecting value"),
        (as_json(listed(*EVENTS)).partition(b"web-2")[0], "line 27: the file is cut short"),
        (as_yaml(listed(*EVENTS)).replace(b": 7", b": 7: 7"), "line 19: mapping values"),
        (as_yaml(listed(EVENTS[0])).partition(b"kind: List")[0], "may be cut short"),
        (as_yaml(EVENTS[0], "oops"), "not plain text"),
        (as_yaml(EVENTS[0]) + "---\napiVersion:\xa0v1\nkind: Event\n".encode(), "no-break space"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_comes_before_a_fault_is_kept(scan, data, problem):
    result = scan(data)
    assert result.objects == EVENTS[:1]
    assert problem in result.summary.problems[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"LAST SEEN   TYPE     REASON\n5m          Normal   Pulled\n", "-o json"),
        (b"NAMESPACE   LAST SEEN   TYPE\nshop        5m          Normal\n", "table output"),
        (b"Name:         web-1\nNamespace:    shop\n", "kubectl describe"),
        (b"No resources found in shop namespace.\n", "a message from kubectl"),
        (b"```json\n" + as_json(event()) + b"```\n", "Markdown"),
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not Kubernetes objects"),
        (as_json(listed()), "an empty list"),
        (as_json({**listed(), "items": None}), "an empty list"),
        (as_json({"apiVersion": "v1", "kind": "Status", "reason": "Forbidden"}), "(Forbidden)"),
        (as_json({"apiVersion": "apps/v1", "kind": "Deployment"}), "Deployment (apps/v1) isn't"),
        (as_json({"metadata": {"name": "x"}}), "no apiVersion and kind"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_nothing_to_use_says_why(scan, data, cause):
    (skip,) = scan(data, name="events.json").summary.skips
    assert cause in skip


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 40), st.sampled_from([None, 2]))
def test_json_reads_the_same_wherever_its_chunks_end(size, indent):
    value = {"n": -12.5e10, "items": [*EVENTS, 1234, True, None], "s": 'é"\\😀', "m": 100}
    data = json.dumps(value, indent=indent, ensure_ascii=bool(indent)).encode()
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    fields = next(Reader(chunks, 1000).documents())
    assert {key: list(found) if key == "items" else found for key, found in fields} == value


def test_a_mangled_dump_gives_objects_or_a_report_and_never_a_crash():
    chance = random.Random(3)
    outcomes = set()
    for _ in range(1500):
        data = bytearray(chance.choice(list(FORMS.values())))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 9)] = chance.choices(b'{}[]":,-&*!?\n \\0\xff', k=2)
        outcomes.update(map(type, documents.objects_in(Stream([bytes(data)]))))
    assert outcomes == {dict, Broken, NotAnObject, documents.ListEnd}
