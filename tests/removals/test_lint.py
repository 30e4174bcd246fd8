"""What `lint` knows that a release takes away, besides Kubernetes's own API versions."""

import copy
import csv
from importlib.resources import files

import pytest
import yaml

from collectors.formats.releases import parse_release
from collectors.manifests.fields import find, value_at
from collectors.manifests.manifest import Manifest
from collectors.removals.lint import check_apis, cut_down
from collectors.removals.lint.migration_guide import CHANGES, Fault
from tests.manifests.objects import thing

SOUND = list(yaml.safe_load_all((files(__package__) / "migrated.yaml").read_text()))


def findings(body, release="1.34"):
    return check_apis([Manifest(body)], parse_release(release)).findings


def test_every_add_ons_removal_is_a_warning_whose_advice_lasts():
    table = (files("collectors.removals") / "addons.csv").read_text().splitlines()
    for row in csv.DictReader(table):
        (found,) = findings(thing(f"{row['group']}/{row['version']}", row["kind"]))
        assert (found.rule, found.severity) == ("addon-api", "warning")
        if row["replacement"]:
            _, successor, *kind = found.fix.removesuffix(".").split()
            assert findings(thing(successor, *kind or [row["kind"]])) == []


@pytest.mark.parametrize(("release", "severity"), [("4.10", "warning"), ("4.11", "error")])
def test_an_openshift_kind_under_a_bare_v1_works_only_through_an_old_oc(release, severity):
    (found,) = findings(thing("v1", "BuildConfig"), release)
    assert (found.severity, found.fix) == (severity, "Use build.openshift.io/v1.")


@pytest.mark.parametrize(
    ("api_version", "release", "count"),
    [
        ("extensions/v1beta1", "1.16", 1),
        ("extensions/v1beta1", "1.15", 0),
        ("apps/v1beta1", "1.30", 0),
    ],
)
def test_a_reference_breaks_only_when_its_whole_group_has_lost_the_kind(
    api_version, release, count
):
    spec = {"targetRef": {"apiVersion": api_version, "kind": "Deployment", "name": "a"}}
    body = thing("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", spec=spec)
    assert [it.field for it in findings(body, release)] == ["spec.targetRef.apiVersion"] * count


def test_a_loose_patch_is_not_asked_for_required_fields():
    hooks = [{"name": "a.example.com", "clientConfig": {"caBundle": ""}}]
    patches = [
        thing("apps/v1", "Deployment", spec={"replicas": 2, "template": {"spec": {}}}),
        thing("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", webhooks=hooks),
        thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec={"conversion": {}}),
    ]
    assert [findings(patch) for patch in patches] == [[]] * 3


def half_migrated(sound):
    """Yield a copy of a sound object for each fault that the table lists for its kind."""
    for change in CHANGES[sound["apiVersion"], sound["kind"]]:
        for value in (change.values or ["old"]) if find(sound, change.under) else ():
            body = copy.deepcopy(sound)
            (path, parent), *_ = find(body, change.under)
            *above, key = change.field.split(".")
            if change.fault is Fault.MISSING:
                del value_at(parent, tuple(above))[key]
            elif change.fault is Fault.REPEATED:
                value_at(body, path[:-1]).append(parent)
            else:
                parent[key] = value
            yield key, body


def test_what_is_stored_of_a_faulty_object_has_the_same_findings():
    for sound in SOUND:
        assert not cut_down(Manifest(sound))
        for _, body in half_migrated(sound):
            header = {key: body[key] for key in ("apiVersion", "kind", "metadata")}
            assert findings(header | cut_down(Manifest(body))) == findings(body)


def test_the_sound_objects_cover_the_table_and_have_no_finding():
    assert {(body["apiVersion"], body["kind"]) for body in SOUND} == set(CHANGES) - {
        # These two share their rows with the stable version.
        ("autoscaling/v2beta2", "HorizontalPodAutoscaler"),
        ("flowcontrol.apiserver.k8s.io/v1beta3", "PriorityLevelConfiguration"),
    }
    assert [it for body in SOUND for it in findings(body) if "field" in it.rule] == []


@pytest.mark.parametrize(("server", "changes"), [("kube", 60), ("old_kube", 57)])
@pytest.mark.slow
def test_real_servers_take_the_sound_objects_and_refuse_each_change(request, server, changes):
    """Each request is a dry run, so no webhook is ever stored."""
    kube = request.getfixturevalue(server)

    def complaint(body):
        named = body | {"metadata": {"name": "", **body["metadata"]}}
        path = kube.path_of(named).rpartition("/")[0]
        response = kube.request("POST", f"{path}?dryRun=All&fieldValidation=Strict", body)
        return "" if response.status == 201 else response.json()["message"]

    tried = 0
    for sound in copy.deepcopy(SOUND):
        if kube.request("GET", f"/apis/{sound['apiVersion']}").status == 404:
            continue
        if server == "old_kube" and sound["kind"] == "HorizontalPodAutoscaler":
            del sound["spec"]["metrics"][1]  # A container's metrics were still behind a gate.
        assert complaint(sound) == ""
        for key, body in half_migrated(sound):
            (found,) = (it for it in findings(body) if "field" in it.rule)
            assert (found.field.endswith(key), key in complaint(body)) == (True, True), found
            tried += 1
    assert tried == changes
