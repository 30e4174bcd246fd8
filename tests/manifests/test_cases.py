"""Inputs in the forms that public repositories use, each with its right answer."""

import pytest

from tests.lab.programs import sample

IN_POLICY = "spec.policy-templates[0].objectDefinition.spec.object-templates[1].objectDefinition"


@pytest.mark.parametrize(
    ("name", "release", "code", "found", "words"),
    [
        ("policy-template.yaml", "4.19", 3, ["26 removed-api"], f"{IN_POLICY}.apiVersion"),
        ("work-syncset.yaml", "4.19", 3, ["12 removed-api"], "workload.manifests[1].apiVersion"),
        ("profile-annotation.yaml", "4.19", 3, ["7 reserved-quantity"], "breaks-node"),
        ("hypershift-config.yaml", "4.19", 3, ["15 soft-without-grace"], "breaks-node"),
        ("templates-raw.yaml", "4.19", 3, ["20 log-size"], "breaks-node"),
        ("snapshot-lint.yaml", "4.11", 3, ["1 removed-api"], "Use snapshot.storage.k8s.io/v1."),
        ("snapshot-lint.yaml", "4.10", 0, [], "0 errors"),
        ("addon-api.yaml", "4.19", 0, ["1 addon-api"], "Use cert-manager.io/v1."),
        ("kustomize-patch", "4.19", 0, [], "more-pods.yaml: not checked"),
        ("partial-pool.yaml", "4.19", 0, [], "not checked: gpu-pid-limit [no-pool]"),
        ("other-yaml", "4.19", 3, ["1 removed-api"], "service.yaml: not checked"),
        ("scale-target.yaml", "1.31", 3, ["10 removed-reference"], "Use apps/v1."),
        (
            *("half-migrated.yaml", "1.31", 3),
            ["11 missing-field", "13 old-field", "14 old-field"],
            "Write backend.service.name.",
        ),
        ("groupless-openshift.yaml", "4.19", 3, ["1 groupless-api"], "Use route.openshift.io/v1."),
        (
            *("node-group-kubelet.yaml", "1.31", 3, ["10 image-gc-thresholds"]),
            "nodeGroups[0].kubeletExtraConfig.imageGCHighThresholdPercent",
        ),
        ("impossible-selector.yaml", "4.19", 0, ["6 impossible-selector"], "for each pool"),
    ],
)
def test_each_gets_its_right_answer(lint, name, release, code, found, words):
    run = lint({}, str(sample(f"../cases/lint/{name}")), release=release)
    assert (run.code, [each.rpartition(":")[2] for each in run.found]) == (code, found)
    assert words in run.out + run.err


def test_public_policies_raise_no_alarm(lint):
    run = lint({}, *map(str, sample("policies").glob("[hz]*.yaml")))
    assert (run.code, run.items) == (0, [])
