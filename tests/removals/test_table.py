import pytest

from collectors.formats.releases import Minor, parse_release
from collectors.manifests.reading import read_manifests
from collectors.removals.advice import advise
from collectors.removals.apis import Api
from collectors.removals.lint import check_apis
from collectors.removals.table import removed_in, reported_release
from tests.removals.made import CRONJOBS, FLOWS, FLOWS_2, FLOWS_3, SCALERS

POLICIES = Api("validatingadmissionpolicies", "v1beta1", "admissionregistration.k8s.io")
FLOWCONTROL = "flowcontrol.apiserver.k8s.io"


@pytest.mark.parametrize("name", ["pods.v1", "flowschemas.v1beta1.flowcontrol.apiserver.k8s.io"])
def test_a_name_is_spelt_as_apirequestcount_does(name):
    assert str(Api.named(name)) == name


def test_openshift_drops_admission_policies_a_release_early():
    assert removed_in(POLICIES, openshift=False) == Minor(1, 34)
    assert removed_in(POLICIES, openshift=True, reported=Minor(1, 34)) == Minor(1, 33)


def test_a_server_dates_what_the_table_lacks_or_only_plans():
    planned = Api("deviceclasses", "v1beta1", "resource.k8s.io")
    for api in (Api("widgets", "v1beta1", "example.com"), planned):
        assert removed_in(api, openshift=False, reported=Minor(1, 39)) == Minor(1, 39)


def test_an_old_server_does_not_move_a_removal_that_has_shipped():
    assert removed_in(SCALERS, openshift=False, reported=Minor(1, 25)) == Minor(1, 26)


@pytest.mark.parametrize(
    ("text", "release"),
    [("1.9", (1, 9)), ("4.20", (1, 33)), ("4.10000", None), ("6.0", None), ("", None)],
)
def test_reported_releases_are_read_as_kubernetes_minors(text, release):
    assert reported_release(text) == release


@pytest.mark.parametrize(
    ("api", "current", "target", "replacement", "text"),
    [
        (CRONJOBS, "1.24", "1.25", "batch/v1", "Use batch/v1."),
        (FLOWS, "1.25", "1.26", f"{FLOWCONTROL}/v1beta2", "v1beta2."),
        (FLOWS_2, "1.28", "1.29", f"{FLOWCONTROL}/v1beta3", "v1beta3."),
        (FLOWS, "1.25", "1.29", None, f"v1beta2 now, then {FLOWCONTROL}/v1beta3 from 1.26."),
        (FLOWS, "1.22", "1.26", None, f"upgrade to 1.23, then use {FLOWCONTROL}/v1beta2."),
        (FLOWS_2, "1.28", "1.32", None, f"v1beta3 now, then {FLOWCONTROL}/v1 from 1.29."),
        (Api("podsecuritypolicies", "v1beta1", "policy"), "1.24", "1.25", None, "Admission."),
    ],
)
def test_a_replacement_is_served_today_and_survives(api, current, target, replacement, text):
    advice = advise(api, parse_release(current), parse_release(target))
    assert advice.replacement == replacement
    assert advice.text.endswith(text)
    assert ("Two steps" in advice.text) == (replacement is None and api.group != "policy")


def test_a_beta_that_is_switched_off_is_no_replacement():
    now, then = Minor(1, 28), Minor(1, 29)
    assert advise(FLOWS_2, now, then, served={FLOWS_2, FLOWS_3}).replacement
    assert advise(FLOWS_2, now, then, served={FLOWS_2}).replacement is None


def test_advice_for_openshift_uses_its_numbers():
    assert "upgrade to 4.10," in advise(FLOWS, Minor(1, 22), Minor(1, 26), openshift=True).text


@pytest.mark.parametrize(
    ("release", "expected"),
    [("1.20", []), ("1.21", [("warning", "risky", 6)]), ("4.12", [("error", "removed", 6)])],
)
def test_lint_warns_from_deprecation_and_fails_from_removal(release, expected):
    text = b"apiVersion: batch/v1\nkind: CronJob\n---\n# Source: x\nkind: CronJob\n"
    manifests = list(read_manifests(text + b"apiVersion: batch/v1beta1\n", "jobs.yaml"))
    findings = check_apis(manifests, parse_release(release)).findings
    assert [(found.severity, found.effect, found.line) for found in findings] == expected
    assert all((found.field, found.fix) == ("apiVersion", "Use batch/v1.") for found in findings)


@pytest.mark.parametrize(("release", "severity"), [("1.33", "warning"), ("4.20", "error")])
def test_lint_knows_where_openshift_differs(release, severity):
    text = f"apiVersion: {POLICIES.api_version}\nkind: ValidatingAdmissionPolicy\n".encode()
    [found] = check_apis(list(read_manifests(text, "-")), parse_release(release)).findings
    assert found.severity == severity
    assert "Kubernetes 1.34 (OpenShift 4.20)" in found.message


def test_lint_does_not_vouch_for_a_release_beyond_the_table():
    manifests = list(read_manifests(b"apiVersion: v1\nkind: Pod\n", "pod.yaml"))
    assert check_apis(manifests, Minor(1, 50)).not_checked
    assert not check_apis(manifests, None).not_checked


@pytest.mark.parametrize(("release", "errors"), [("4.10", 0), ("4.11", 1)])
def test_lint_knows_what_only_openshift_removes(release, errors):
    text = b"apiVersion: snapshot.storage.k8s.io/v1beta1\nkind: VolumeSnapshot\n"
    findings = check_apis(list(read_manifests(text, "-")), parse_release(release)).findings
    said = [(it.message.endswith("removed in OpenShift 4.11."), it.fix) for it in findings]
    assert said == [(True, "Use snapshot.storage.k8s.io/v1.")] * errors
