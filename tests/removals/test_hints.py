import json
from datetime import UTC, datetime

import pytest

from collectors.formats import safeyaml
from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.parse import gates, hints
from tests.lab.programs import sample
from tests.removals.made import CRONJOBS, NOW, SCALERS, helm_secret, stamp

OLD_JOB = "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: report}\n"


def job(api_version="batch/v1", applied=None, **metadata):
    notes = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(applied)}
    metadata |= {"name": "report", "namespace": "shop", "annotations": notes}
    return {"apiVersion": api_version, "kind": "CronJob", "metadata": metadata}


def test_an_objects_own_version_is_no_hint():
    assert hints.object_hints(job("batch/v1beta1"), "CronJob") == []


def test_a_field_manager_is_a_hint_with_its_time():
    managers = [
        {"manager": "deployer", "apiVersion": "batch/v1beta1", "time": stamp(NOW)},
        {"manager": "kube-controller-manager", "apiVersion": "batch/v1"},
    ]
    assert hints.object_hints(job(managedFields=managers), "CronJob") == [
        (CRONJOBS, "managedFields", "shop/report", "deployer", NOW)
    ]


@pytest.mark.parametrize(("name", "found"), [("report", 1), ("copied-from", 0)])
def test_last_applied_counts_only_on_the_object_that_was_applied(name, found):
    applied = {"apiVersion": "batch/v1beta1", "kind": "CronJob", "metadata": {"name": name}}
    assert len(hints.object_hints(job(applied=applied), "CronJob")) == found


def test_a_helm_release_is_read_with_its_hooks_and_without_lookalikes():
    owned = "apiVersion: v1\nkind: ConfigMap\ndata:\n  x: |\n    apiVersion: batch/v1beta1\n"
    hook = 'kind: HorizontalPodAutoscaler\napiVersion: "autoscaling/v2beta2"\n'
    found = hints.release_hints(helm_secret("web", f"---\n{owned}---\n{OLD_JOB}", hooks=[hook]))
    assert [(hint.api, hint.writer) for hint in found] == [
        (CRONJOBS, "shop/web"),
        (SCALERS, "shop/web"),
    ]
    assert found[0].written_at == datetime(2024, 1, 2, 2, 4, 5, 678901, UTC)


def test_a_helm_release_past_the_limit_is_named_and_not_quoted(monkeypatch):
    monkeypatch.setattr(hints, "LARGEST_RELEASE", 50)
    with pytest.raises(ValueError, match=r"^shop/sh\S+ is not a readable Helm release$"):
        hints.release_hints(helm_secret("web", OLD_JOB))


@pytest.mark.parametrize(
    ("running", "ack", "is_open"),
    [(19, None, True), (19, "True", True), (19, "true", False), (1, None, False)],
)
def test_a_gate_is_open_on_its_own_minor_until_acknowledged_exactly(running, ack, is_open):
    found = gates.gate_entries(safeyaml.load(sample("openshift/admin-gates-4.19.yaml").read_text()))
    assert bool(gates.open_gates(found, dict.fromkeys(found, ack), Minor(4, running))) == is_open


def test_a_key_that_no_configmap_could_hold_never_reaches_a_command():
    assert gates.gate_entries({"data": {"ack-4.12-x'; reboot": "", "ack-4.12-x\n": ""}}) == {}


def test_a_crd_version_is_deprecated_by_its_flag_and_not_by_its_name():
    versions = [
        {"name": "v1alpha1", "served": False, "deprecated": True},
        {"name": "v1beta1", "served": True},
        {"name": "v1", "served": True, "deprecated": True},
        {"name": "v2", "served": True, "storage": True},
    ]
    crd = {"spec": {"group": "example.com", "names": {"plural": "widgets"}, "versions": versions}}
    assert gates.deprecated_versions(crd) == {
        Api("widgets", "v1", "example.com"): "Use example.com/v2."
    }
