"""Folders as teams keep them: kustomizations, charts, generators and other files."""

import pytest

from tests.kubelet.objects import as_text, config, pool
from tests.lab.kubernetes import CURRENT
from tests.lab.programs import program
from tests.manifests.objects import NAMESPACE, OLD_JOB, block, templates, thing

HEADER = {key: config()[key] for key in ("apiVersion", "kind")} | {"metadata": {"name": "tuning"}}
CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: a\n", "ok.yaml": NAMESPACE}


def patch(**settings):
    return HEADER | {"spec": {"kubeletConfig": settings}}


def overlay(key="patches", entry=None, **settings):
    return {
        "base/kustomization.yaml": {"resources": ["config.yaml"]},
        "base/config.yaml": config("imageGCLowThresholdPercent: 50"),
        "prod/kustomization.yaml": {
            "resources": ["../base"],
            "namePrefix": "prod-",
            key: [entry or {"path": "patches/pods.yaml"}],
        },
        "prod/patches/pods.yaml": patch(**settings),
    }


@pytest.fixture
def kubectl():
    return str(program(f"kubernetes-client={CURRENT}", "kubectl"))


@pytest.mark.parametrize(
    ("key", "entry"),
    [
        ("patches", {"path": "patches/pods.yaml"}),
        ("patchesStrategicMerge", "./patches/pods.yaml"),
        ("patchesJson6902", {"path": "patches/pods.yaml"}),
        ("transformers", "transformer.yaml"),
    ],
)
@pytest.mark.parametrize("path", [".", "prod/patches", "prod/patches/pods.yaml"])
def test_a_patch_is_never_judged_alone(lint, key, entry, path):
    transformer = thing("builtin", "PatchTransformer", path="patches/pods.yaml")
    files = overlay(key, entry, imageGCHighThresholdPercent=60)
    run = lint(files | {"prod/transformer.yaml": transformer}, path)
    assert (run.code, run.items) == (0, [])
    assert "prod/patches/pods.yaml: not checked: patch [kustomize-patch]" in run.err


def test_an_inline_patch_and_one_with_a_directive_are_listed_too(lint):
    files = {"kustomization.yaml": {"patches": [{"patch": as_text(patch(maxPods=1))}]}}
    run = lint(files | {"loose.yaml": HEADER | {"$patch": "delete"}})
    assert (run.code, run.err.count("[kustomize-patch]")) == (0, 2)


NEW_API = [{"op": "replace", "path": "/apiVersion", "value": "batch/v1"}]
JOBS = {"kind": "CronJob", "name": "night.*"}
OLD_BASE = {"base/kustomization.yaml": {"resources": ["job.yaml"]}, "base/job.yaml": OLD_JOB}


@pytest.mark.parametrize(
    ("changes", "is_overwritten"),
    [
        ({"patches": [{"target": JOBS, "patch": block(NEW_API)}]}, True),
        ({"patchesJson6902": [{"target": JOBS, "path": "api.yaml"}]}, True),
        ({"components": ["../part"]}, True),
        ({"replacements": [{"targets": [{"select": JOBS, "fieldPaths": ["apiVersion"]}]}]}, True),
        ({"patches": [{"patch": block(OLD_JOB | {"$patch": "delete"})}]}, True),
        ({"patches": [{"patch": block(OLD_JOB | {"spec": {"suspend": True}})}]}, False),
        ({"patches": [{"target": JOBS | {"name": "other("}, "path": "api.yaml"}]}, False),
        ({"patches": [{"target": {"kind": "Ingress"}, "path": "api.yaml"}]}, False),
    ],
)
def test_a_field_that_every_overlay_overwrites_is_not_checked(lint, changes, is_overwritten):
    part = {"kind": "Component", "patches": [{"target": JOBS, "patch": block(NEW_API)}]}
    files = {"prod/api.yaml": str(block(NEW_API)), "part/kustomization.yaml": part}
    run = lint(
        OLD_BASE | files | {"prod/kustomization.yaml": {"resources": ["../base"], **changes}}
    )
    assert run.rules == ["removed-api"] * (not is_overwritten)
    assert ("An overlay overwrites apiVersion" in run.err) == is_overwritten
    assert lint({"lab/kustomization.yaml": {"resources": ["../base"]}}).rules == ["removed-api"]


def test_a_bases_stand_in_value_is_not_checked_but_its_other_fields_are(lint):
    base = {"base/config.yaml": config("maxPods: SET_ME, podPidsLimit: many")}
    (item,) = lint(overlay(maxPods=300) | base).items
    assert item["field"] == "spec.kubeletConfig.podPidsLimit"


def test_a_base_may_lack_only_what_an_overlay_can_add(lint):
    template = {"template": {"metadata": {"labels": {"app": "a"}}}}
    files = {
        "base/kustomization.yaml": {"resources": ["all.yaml"]},
        "base/all.yaml": [patch(maxPods=300), thing("apps/v1", "Deployment", spec=template)],
    }
    assert lint(files).rules == ["empty-selector", "missing-field"]
    run = lint({"prod/kustomization.yaml": {"bases": ["../base", "."], "commonLabels": {"a": "b"}}})
    assert (run.rules, "[missing-field]" in run.err) == ([], True)


def test_what_a_generator_wraps_may_be_partial_or_forbidden(lint):
    manifests = [{"path": "wanted"}, {"path": "old.yaml", "complianceType": "mustnothave"}]
    generator = thing("policy.open-cluster-management.io/v1", "PolicyGenerator")
    maps = [{"name": "a", "files": ["config=hosted.yaml", "settings.json"]}]
    files = {
        "kustomization.yaml": {"generators": ["policies.yaml"], "configMapGenerator": maps},
        "policies.yaml": generator | {"policies": [{"manifests": manifests}]},
        "wanted/pods.yaml": patch(maxPods=300),
        "old.yaml": OLD_JOB,
        "hosted.yaml": patch(maxPods=-1),
        "settings.json": "{ // a comment\n",
    }
    run = lint(files)
    assert (run.code, run.found) == (3, ["hosted.yaml:7 out-of-range"])


def generated(*manifests):
    generator = thing("policy.open-cluster-management.io/v1", "PolicyGenerator")
    return {
        "kustomization.yaml": {"generators": ["policies.yaml"]},
        "policies.yaml": generator | {"policies": [{"manifests": list(manifests)}]},
    }


@pytest.mark.parametrize("path", ["in", "in/pods.yaml", "overlay"])
def test_a_policy_generators_sources_may_have_templates_or_be_forbidden(lint, path):
    files = {"in/pods.yaml": config("maxPods: '{{hub .Pods hub}}', podPidsLimit: many")}
    if path == "overlay":
        files["in/kustomization.yaml"] = {"resources": ["pods.yaml"]}
        files["overlay/kustomization.yaml"] = {"resources": ["../in"]}
    run = lint(files | generated({"path": path}))
    assert (run.rules, "[templated]" in run.err) == (["wrong-type"], True)
    assert lint(generated({"path": path, "complianceType": "mustnothave"})).rules == []


def test_a_policy_generators_raw_templates_are_judged_and_its_patches_listed(lint):
    files = generated({"path": "raw.yaml"}, {"path": "ok.yaml", "patches": [patch(maxPods=-1)]})
    raw = {"object-templates-raw": block(templates(OLD_JOB))}
    run = lint(files | {"raw.yaml": raw, "ok.yaml": NAMESPACE})
    assert (run.found, "[generator-patch]" in run.err) == (["raw.yaml:4 removed-api"], True)


def test_resources_that_are_not_read_are_listed(lint):
    resources = ["ok.yaml", "https://example.invalid/a.yaml", "gone.yaml", "job.txt"]
    kustomization = {"resources": resources, "helmCharts": [{"name": "a"}]}
    run = lint({"kustomization.yaml": kustomization, "ok.yaml": NAMESPACE, "job.txt": OLD_JOB})
    assert (run.code, run.err.count("[kustomize-resource]")) == (0, 4)


def test_a_repository_of_one_chart_passes_with_its_templates_listed(lint):
    text = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n"
    files = {"Chart.yaml": "name: a\n", "templates/a.yaml": text, "files/b.yaml": text}
    run = lint(files)
    assert (run.code, run.err.count("[templated]")) == (0, 2)
    assert lint({}, "files/b.yaml").code == 1
    assert lint({"crds/broken.yaml": "apiVersion: v1\nkind: [\n"}).code == 1


def test_an_object_with_half_a_type_is_unreadable_only_in_a_manifest(lint):
    half = {"kind": "ConfigMap", "metadata": {"name": "a"}}
    assert lint({"ok.yaml": NAMESPACE, "other.yaml": half}).code == 0
    assert "has no apiVersion" in lint({"ok.yaml": [NAMESPACE, half]}).err
    listed = {"ok.yaml": NAMESPACE, "kustomization.yaml": {"resources": ["other.yaml"]}}
    assert "other.yaml:1: this object has no apiVersion" in lint(listed).err


@pytest.mark.slow
def test_a_build_is_judged_merged_and_traced_to_its_sources(lint, kubectl):
    merged = lint(overlay(imageGCHighThresholdPercent=60), "--kustomize", kubectl, ".")
    assert (merged.code, merged.items, "kustomize-patch" in merged.err) == (0, [], False)
    files = overlay(imageGCHighThresholdPercent=40, maxPods=-1)
    expected = ["base/config.yaml:11 image-gc-thresholds", "prod/patches/pods.yaml:8 out-of-range"]
    assert lint(files, "--kustomize", kubectl, "prod").found == expected
    silenced = as_text(patch(maxPods=-1)).replace("-1", "-1 # watchkeeper: ignore out-of-range why")
    assert lint({"prod/patches/pods.yaml": silenced}, "--kustomize", kubectl, ".").found == []
    inline = overlay(entry={"patch": as_text(patch(maxPods=-2))})
    run = lint(inline, "--kustomize", kubectl, "--exclude", "patches", ".")
    assert run.found == ["prod/kustomization.yaml:1 out-of-range"]


@pytest.mark.slow
def test_a_build_that_fails_is_unreadable_and_its_sources_are_still_checked(lint, kubectl):
    files = {"kustomization.yaml": {"resources": ["job.yaml", "gone.yaml"]}, "job.yaml": OLD_JOB}
    for command, words in (kubectl, "gone.yaml"), ("./kustomize", "build failed: No such file"):
        run = lint(files, "--kustomize", command, ".")
        assert (run.code, run.found, words in run.err) == (1, ["job.yaml:1 removed-api"], True)


def test_a_charts_templates_are_listed_unless_they_are_plain_or_named(lint):
    files = CHART | {
        "chart/templates/deep/a.yaml": "{{- if .On }}\napiVersion: v1\nkind: Pod\n{{- end }}\n",
        "chart/templates/plain.yaml": OLD_JOB,
        "chart/values.yaml": "kind: Deployment\nmetadata: {}\nspec: {}\n",
    }
    run = lint(files)
    assert (run.code, run.found) == (3, ["chart/templates/plain.yaml:1 removed-api"])
    assert "chart/templates/deep/a.yaml: not checked" in run.err
    assert "Passed over 3 other files." in run.err
    assert lint({}, "chart/templates/deep/a.yaml").code == 1


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("tsconfig.json", '{\n  // strict\n  "a": [1,],\n}\n', 0),
        ("play.yml", "- hosts: {{ all }}\n", 0),
        ("deep.json", "[" * 200 + "]" * 200, 0),
        ("settings.yaml", "metadata: {}\nspec: {}\n", 0),
        ("empty.yaml", "", 0),
        ("board.json", '{"kind": "Dashboard", "metadata": {"name": "a"}, "spec": {}}', 0),
        ("role.yaml", "kind: Role\nmetadata: {name: a, project: b}\nspec: {}\n", 0),
        ("drone.yml", "kind: pipeline\nsteps: {{ steps }}\n", 0),
        ("grafana.yaml", "apiVersion: 1\ndatasources: {{ all }}\n", 0),
        ("arm.json", '{ // a disk\n"apiVersion": "2023-01-01", "kind": "Storage",', 0),
        ("pod.yaml", "kind: Pod\nmetadata: {name: a}\nspec: {}\n", 1),
        ("map.yaml", "kind: ConfigMap\nmetadata: {name: a}\ndata: {}\n", 1),
        ("own.yaml", "kind: Widget\nmetadata: {name: a, namespace: b}\nspec: {}\n", 1),
        ("own.yaml", "apiversion: a.io/v1\nkind: Widget\nmetadata: {name: a}\n", 1),
        ("pod.yaml", "kind: Pod\nspec: [\n", 1),
        ("pod.yaml", "apiVersion: v1\nkind: Pod\nspec: [\n", 1),
        ("pod.yaml", "apiVersion: v1\nmetadata: {}\nspec: {}\n", 1),
        ("pod.yaml", "apiVersion: v1\nkind: Pod\nspec: {{ spec }}\n", 1),
        ("pod.json", '{"apiVersion": "v1", "kind": "Pod",', 1),
        ("kustomization.yaml", "resources: [\n", 1),
    ],
)
def test_in_a_folder_only_a_broken_manifest_is_unreadable(lint, name, text, code):
    run = lint({name: text, "ok.yaml": NAMESPACE})
    assert (run.code, "Passed over 1 other file." in run.err) == (code, not code)
    assert lint({}, name).code == 1


@pytest.mark.parametrize(
    "pattern", ["old", "old/", "./a/old", "a/old/*", "**/old/**", "a/**/old/*.yaml", "job.yaml"]
)
def test_a_pattern_excludes_files_and_folders(lint, tmp_path, pattern):
    files = {"a/old/job.yaml": OLD_JOB, "a/older/cron.yaml": OLD_JOB}
    for path in ".", "a", str(tmp_path):
        run = lint(files, "--exclude", "none", "--exclude", pattern, path)
        assert [it["file"].rpartition("/")[2] for it in run.items] == ["cron.yaml"]
    run = lint({}, "--exclude", pattern, "a/old/job.yaml")
    assert (run.code, "Excluded 1 path." in run.err) == (0, True)


@pytest.mark.parametrize(("sign", "rules"), [({}, []), ({"uid": "1"}, ["no-pool"])])
def test_only_a_pool_from_a_cluster_says_that_there_are_no_others(lint, sign, rules):
    worker = thing(pool()["apiVersion"], "MachineConfigPool", "worker")
    worker["metadata"] |= sign
    assert lint({"pool.yaml": worker, "gpu/config.yaml": config(on="gpu")}).rules == rules


def test_a_partial_pool_does_not_tie_other_clusters_folders_together(lint):
    worker = thing(pool()["apiVersion"], "MachineConfigPool", "worker")
    files = {"east/a.yaml": [worker, config("maxPods: 300", "a")], "west/b.yaml": config("port: 1")}
    assert lint(files).rules == []
