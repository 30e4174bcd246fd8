import io
import json
from collections import Counter

import pytest
import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from collectors.removals.apis import Api
from collectors.removals.parse import audit_log
from collectors.removals.parse.audit_log import AuditLog, is_audit_log
from tests.lab.programs import sample
from tests.removals.made import APP, CVO, FLOWS, FLOWS_2, HOUR, NOW, PODS, audit_event, lines, stamp

EVENTS = [audit_event(PODS), audit_event(name="catch-all"), audit_event(name="exempt")]
QUOTED = [json.dumps(event) for event in EVENTS]


def aks_row(event, nest=lambda value: value):
    return {
        "AuditId": event["auditID"],
        "Stage": event["stage"],
        "RequestUri": event["requestURI"],
        "Verb": event["verb"],
        "User": nest(event["user"]),
        "UserAgent": event["userAgent"],
        "ObjectRef": nest(event["objectRef"]),
        "RequestReceivedTime": event["requestReceivedTimestamp"],
    }


def gke_entry(event):
    path = event["requestURI"].replace("/apis/", "").replace("/api/", "core/")
    return {
        "insertId": "x",
        "operation": {"id": event["auditID"], "first": True, "last": True},
        "protoPayload": {
            "authenticationInfo": {"principalEmail": APP},
            "methodName": "io.k8s.apiserver.flowcontrol.v1beta1.flowschemas.get",
            "requestMetadata": {"callerSuppliedUserAgent": event["userAgent"]},
            "resourceName": path,
            "serviceName": "k8s.io",
        },
        "timestamp": event["requestReceivedTimestamp"],
    }


def indented(value):
    return json.dumps(value, indent=2).encode()


SHAPES = {
    "plain": lines(EVENTS),
    "crlf and blank lines": lines(EVENTS).replace(b"\n", b"\r\n\r\n"),
    "node prefix": "".join(f"master-0.example.com {line}\n" for line in QUOTED).encode(),
    "first line cut": lines([audit_event(PODS), *EVENTS])[40:],
    "warnings first": b"error: master-2 is unreachable\n" * 8 + lines(EVENTS),
    "joined by cat": lines(EVENTS[:1]) + lines(EVENTS[1:2])[:-1] + lines(EVENTS[2:]),
    "no last newline": lines(EVENTS)[:-1],
    "escaped slashes": lines(EVENTS).replace(b"/", b"\\/"),
    "jq": b"\n".join(map(indented, EVENTS)),
    "event list": lines([{"kind": "EventList", "items": EVENTS}]),
    "eks events": indented({"events": [{"timestamp": 1, "message": line} for line in QUOTED]}),
    "eks insights": indented(
        {"results": [[{"field": "@message", "value": line}] for line in QUOTED]}
    ),
    "eks firehose": b"".join(lines([{"logEvents": [{"message": it}]}])[:-1] for it in QUOTED),
    "eks s3": "".join(f"{stamp(NOW)} {line}\n" for line in QUOTED).encode(),
    "aks storage": lines({"properties": {"log": line + "\n"}} for line in QUOTED),
    "aks event hubs": indented({"records": [{"properties": {"log": line}} for line in QUOTED]}),
    "aks table": indented([aks_row(event) for event in EVENTS]),
    "aks table from az": indented([aks_row(event, json.dumps) for event in EVENTS]),
    "gke sink": lines(map(gke_entry, EVENTS)),
    "gke read": indented([gke_entry(event) for event in EVENTS]),
    "gke yaml": yaml.safe_dump_all(map(gke_entry, EVENTS), explicit_start=True).encode(),
}


def read(data):
    log = AuditLog(io.BytesIO(data))
    return list(log), log


@pytest.mark.parametrize("chunk", [1 << 20, 1500])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_export_gives_the_same_calls(shape, chunk, monkeypatch):
    monkeypatch.setattr(audit_log, "CHUNK", chunk)
    calls, log = read(SHAPES[shape])
    assert is_audit_log(SHAPES[shape])
    assert [(it.audit_id, it.api, it.user, it.verb, it.uri, it.object, it.at) for it in calls] == [
        (it["auditID"], FLOWS, APP, "get", it["requestURI"], it["objectRef"]["name"], NOW)
        for it in EVENTS[1:]
    ]
    assert (log.has_reads, log.spans, log.damage.records) == (True, [(NOW, NOW)], 0)


@pytest.mark.parametrize("indent", [None, 2])
def test_an_export_too_big_to_hold_is_read_in_parts(indent, monkeypatch):
    monkeypatch.setattr(audit_log, "CHUNK", 500)
    monkeypatch.setattr(audit_log, "LONGEST_RECORD", 2000)
    events = [{"message": json.dumps(audit_event())} for _ in range(300)]
    calls, log = read(json.dumps({"events": events}, indent=indent).encode())
    assert (len(calls), log.damage) == (300, audit_log.Damage())


@pytest.mark.parametrize("shape", ["plain", "gke read", "eks events"])
def test_a_last_record_cut_short_costs_only_itself(shape):
    calls, log = read(SHAPES[shape][:-60])
    assert ([it.object for it in calls], log.damage.records) == (["catch-all"], 0)
    assert log.damage.cut_short


def test_a_broken_line_is_reported_by_number():
    calls, log = read(lines(EVENTS) + lines([audit_event()])[:-30] + b"\n" + lines([audit_event()]))
    assert (len(calls), log.damage.lines) == (3, [4])


@pytest.mark.parametrize("api", [FLOWS, PODS])
@pytest.mark.parametrize("place", [0, 2, 3])
def test_a_line_that_is_too_long_loses_only_itself(api, place):
    huge = audit_event(api, responseObject={"data": "x" * (9 << 20)})
    data = lines([*EVENTS[:place], huge, *EVENTS[place:]]) + lines([audit_event()])[:-30] + b"\n"
    calls, log = read(data)
    assert is_audit_log(data[:65_536])
    assert ([it.object for it in calls], log.damage.lines) == (
        ["catch-all", "exempt"],
        [place + 1, 5],
    )


def test_a_broken_yaml_entry_loses_only_itself():
    calls, log = read(b"insertId: [\n" + SHAPES["gke yaml"])
    assert (len(calls), log.damage.lines) == (2, [1])


def test_a_record_that_follows_half_of_another_on_its_line_is_kept():
    calls, log = read(lines(EVENTS[:1]) + lines([audit_event(PODS)])[:-30] + lines(EVENTS[1:]))
    assert (len(calls), log.damage.lines) == (2, [2])


def test_a_broken_record_in_an_export_on_one_line_is_reported():
    export = json.dumps({"records": [*EVENTS, audit_event(level="?"), audit_event()]})
    calls, log = read(export.replace('"?"', "?").encode())
    assert (len(calls), log.damage) == (3, audit_log.Damage(1, [1]))


def test_volatile_query_values_are_masked_and_selectors_kept():
    query = "?labelSelector=a%3Db&resourceVersion=81&timeout=7m3s&timeoutSeconds=423&watch=true"
    [call], _ = read(lines([audit_event(query=query)]))
    assert call.uri.endswith(
        "?labelSelector=a%3Db&resourceVersion=*&timeout=*&timeoutSeconds=*&watch=true"
    )


def test_a_caller_is_who_it_acted_as():
    [call], _ = read(lines([audit_event(user="kim", impersonatedUser={"username": APP})]))
    assert (call.user, call.via) == (APP, "kim")


def test_an_api_outside_the_table_counts_only_if_annotated():
    widgets = Api("widgets", "v1beta1", "example.com")
    notes = {"k8s.io/deprecated": "true", "k8s.io/removed-release": "1.30"}
    calls, _ = read(lines([audit_event(widgets), audit_event(widgets, annotations=notes)]))
    assert [(call.api, call.removed_in) for call in calls] == [(widgets, (1, 30))]


@pytest.mark.parametrize("chunk", [1 << 20, 1, 700])
def test_a_long_silence_is_a_hole_in_the_log(chunk, monkeypatch):
    monkeypatch.setattr(audit_log, "CHUNK", chunk)
    _, log = read(lines(audit_event(PODS, at=NOW + hours * HOUR) for hours in (9, 0, 1, 2, 10)))
    assert log.spans == [(NOW, NOW + 2 * HOUR), (NOW + 9 * HOUR, NOW + 10 * HOUR)]


@pytest.mark.parametrize(
    "other",
    [
        audit_event(),
        audit_event(PODS, verb="create"),
        audit_event(Api("routes", "v1", "route.openshift.io")),
    ],
    ids=["filtered", "writes only", "another API server's"],
)
def test_a_log_without_ordinary_reads_cannot_vouch_for_silence(other):
    assert not read(lines([audit_event(), other]))[1].has_reads


@pytest.mark.parametrize(
    "head",
    [
        b"",
        b'I0914 14:00:00 httplog.go:104] "HTTP" verb="GET" auditID="a"\n',
        indented({"kind": "Event", "apiVersion": "v1", "message": 'saw "auditID": 1'}),
        b'kind: ConfigMap\ndata:\n  example: \'{"auditID": "a"}\'\n',
    ],
)
def test_a_file_that_only_mentions_audit_records_is_not_a_log(head):
    assert not is_audit_log(head)


def test_a_log_is_recognised_by_part_of_a_long_first_line():
    event = audit_event(responseObject={"data": "x" * 100_000})
    assert is_audit_log(json.dumps(event, separators=(",", ":")).encode()[:65_536])


def test_the_openshift_sample_has_calls_but_no_annotations():
    calls, _ = read(sample("audit/openshift-no-annotations.log").read_bytes())
    assert Counter((call.api, call.user, call.deprecated) for call in calls) == {
        (FLOWS_2, CVO, False): 4
    }


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters()) | st.sampled_from(QUOTED),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


def assert_storable(data):
    is_audit_log(data)
    for call in read(data)[0]:
        texts = [str(call.api), *(it for it in astuple(call) if isinstance(it, str))]
        assert all(b"\0" not in text.encode() and len(text) <= 1000 for text in texts)
        assert call.audit_id
        assert call.user


@seed(5)
@settings(max_examples=200, deadline=None, database=None)
@given(st.data(), st.sampled_from([EVENTS[1], aks_row(EVENTS[1]), gke_entry(EVENTS[1])]), ANY_JSON)
def test_any_value_in_any_field_gives_a_storable_call_or_none(data, record, value):
    record = parent = json.loads(json.dumps(record))
    key = data.draw(st.sampled_from(sorted(parent)))
    while isinstance(parent[key], dict) and data.draw(st.booleans()):
        parent = parent[key]
        key = data.draw(st.sampled_from(sorted(parent)))
    parent[key] = value
    assert_storable(lines([record]))


@seed(5)
@settings(max_examples=300, deadline=None, database=None)
@given(st.sampled_from(sorted(SHAPES)), st.integers(0, 2000), st.integers(0, 40), st.binary())
def test_any_damage_to_any_export_gives_storable_calls(shape, start, length, junk):
    assert_storable(SHAPES[shape][:start] + junk + SHAPES[shape][start + length :])


@pytest.mark.parametrize("piece", [b'{"a":', b'{"a":[1,\n', b'{"auditID"\n'])
def test_endless_nesting_is_given_up_on(piece):
    calls, log = read(piece * 100_000)
    assert (calls, log.damage.gave_up) == ([], True)
