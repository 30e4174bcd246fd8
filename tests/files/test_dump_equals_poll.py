"""kubectl's own output from a real API server, against a poll of that server."""

import os
import subprocess
from datetime import timedelta

import pytest
import yaml
from django.core.management import CommandError
from django.utils import timezone

from tests.events.fixtures import at, event
from tests.files.stored import stored
from tests.lab.kubernetes import ADMIN_TOKEN, CURRENT
from tests.lab.programs import program, sample
from tests.policies.objects import BAD, GOOD, policy
from tests.removals.made import APP, CVO, FLOWS, request_count, slot


@pytest.fixture
def kubectl(kube, tmp_path_factory):
    command = [
        program(f"kubernetes-client={CURRENT}", "kubectl"),
        f"--kubeconfig={kube.kubeconfig(ADMIN_TOKEN)}",
        f"--cache-dir={tmp_path_factory.mktemp('kubectl')}",
    ]
    environment = {**os.environ, "KUBECTL_KYAML": "true"}
    return lambda words: subprocess.check_output([*command, *words.split()], env=environment)


@pytest.fixture
def events(kube):
    """Both styles, with awkward text, and one with no time at all."""
    texts = ["yes", "12:30:45", "2024-03-01", "1e3", "naïve 😀\ttab\n\nline ", "a: b #c", "\x1b[0m"]
    kube.apply(*(event(f"text.{n}", message=text) for n, text in enumerate(texts)))
    kube.apply(event("repeats", last=at(90), count=40))
    kube.apply(event("timeless", firstTimestamp=None, lastTimestamp=None, count=None))
    kube.apply(
        {
            "apiVersion": "events.k8s.io/v1",
            "kind": "Event",
            "metadata": {"name": "series", "namespace": "default"},
            "regarding": {"kind": "Pod", "name": "web", "namespace": "default"},
            "related": {"kind": "Node", "name": "node-1"},
            "eventTime": "2024-03-01T12:00:00.123456Z",
            "series": {"count": 5, "lastObservedTime": "2024-03-01T12:30:00.000001Z"},
            "reportingController": "example.com/scheduler",
            "reportingInstance": "scheduler-1",
            **{"type": "Warning", "action": "Binding", "reason": "Failed", "note": "no room"},
        }
    )
    return len(texts) + 3


@pytest.mark.parametrize(
    "command",
    [
        "get events -A -o json",
        "get events -A -o yaml",
        "get events -A -o kyaml",
        "get events.events.k8s.io -A -o yaml",
        "get --raw /api/v1/events",
        "events -A -o json",
    ],
)
def test_a_dump_of_events_gives_the_rows_of_a_poll(
    kube, kubectl, events, connect, poll, read, command
):
    polled = connect(kube)
    poll(polled, "events")
    assert polled.events.count() == events
    assert stored(read(kubectl(command))) == stored(polled)


def test_a_dump_of_request_counts_and_policies_gives_the_rows_of_a_poll(
    kube, kubectl, connect, poll, read
):
    for name in ("apirequestcounts", "policies"):
        kube.apply(*filter(None, yaml.safe_load_all(sample(f"crds/{name}.yaml").read_text())))
    now = timezone.now()
    history = [(now - timedelta(seconds=9 - n), text) for n, text in enumerate([GOOD, BAD, BAD])]
    kube.apply(
        request_count(FLOWS, {1: slot({APP: 5}, unnamed=2), 20: slot({CVO: 1})}, now),
        policy(history, on=kube.namespace("east")),
    )
    polled = connect(kube)
    for source in ("apirequestcounts", "policies"):
        poll(polled, source)
    dump = kubectl("get apirequestcounts,policies -A -o yaml")
    assert stored(read(dump, at=timezone.now().isoformat())) == (rows := stored(polled))
    assert {(APP, 5), (CVO, 1)} <= {(row[2], row[-1]) for row in rows["requests"]}
    assert len(rows["compliance"]) == 3


@pytest.mark.parametrize("command", ["get events", "get events -A -o wide", "events -A"])
def test_kubectls_tables_are_refused_with_the_remedy(kubectl, events, read, command):
    with pytest.raises(CommandError, match=r"table output.*-o json"):
        read(kubectl(command))
