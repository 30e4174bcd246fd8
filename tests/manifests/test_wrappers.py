"""Objects inside objects: their lines and paths, templates, and what is only partly known."""

import json
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.manifests.checkers import Linter
from collectors.manifests.input import Input
from collectors.manifests.reading import as_stream
from collectors.manifests.wrappers.unwrapping import MAX_WRAPPERS
from tests.kubelet.objects import as_text, config, pool
from tests.manifests import objects as made
from tests.manifests.objects import (
    OLD_JOB,
    WRAPPERS,
    block,
    configuration_policy,
    raw_policy,
    templates,
    thing,
)

SOFT = "evictionSoft: {memory.available: 1Gi}"
CONFIG = """\
- complianceType: musthave
  objectDefinition:
    apiVersion: machineconfiguration.openshift.io/v1
    kind: KubeletConfig
    metadata:
      name: {name}
    spec:
      machineConfigPoolSelector:
        matchLabels: {{role: a}}
      kubeletConfig:
"""
JOB = "- objectDefinition: {apiVersion: batch/v1beta1, kind: CronJob}\n"


def outcome_of(text):
    linter = Linter(None)
    read = Input(linter.add)
    read.read(as_stream(text.encode()), "in.yaml")
    return read.finish(linter.finish())


def raw_config(settings, name="tuning"):
    lines = "".join(f"        {line}\n" for line in dedent(settings).strip().splitlines())
    return CONFIG.format(name=name) + lines


def without_selector(settings):
    body = config(settings)
    del body["spec"]["machineConfigPoolSelector"]
    return body


@settings(max_examples=60)
@given(st.lists(st.sampled_from(sorted(WRAPPERS)), min_size=1, max_size=MAX_WRAPPERS + 3))
def test_any_nesting_gives_the_true_line_and_path_or_is_refused(paths):
    body = OLD_JOB
    for path in reversed(paths):
        body = WRAPPERS[path](body)
    text = as_text(made.NAMESPACE, body)
    outcome = outcome_of(text)
    if len(paths) > MAX_WRAPPERS:
        assert [it.problem for it in outcome.unreadable] == [
            f"objects are wrapped in one another over {MAX_WRAPPERS} deep"
        ]
        return
    (found,) = outcome.report.findings
    assert (found.object, found.field) == ("nightly", ".".join([*paths, "apiVersion"]))
    assert text.splitlines()[found.line - 1].endswith("apiVersion: batch/v1beta1")


_SCRAPS = ["{{", "}}", "{{ if x }}", "{{ end }}", "{{hub", "${A}", "\n", "- ", ": ", "[", "'", "*a"]
_JUNK = st.recursive(
    st.sampled_from([None, 1, True, "x", *_SCRAPS, OLD_JOB, config("maxPods: -1")])
    | st.lists(st.sampled_from([*_SCRAPS, JOB, raw_config("maxPods: 1")])).map("".join),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["kind", "spec", "items", "metadata"]), inner, max_size=2)
        | st.builds(lambda path, it: WRAPPERS[path](it), st.sampled_from(sorted(WRAPPERS)), inner)
        | inner.map(lambda it: raw_policy(str(it)))
        | inner.map(lambda it: config() | {"spec": it})
    ),
    max_leaves=6,
)


@settings(max_examples=150)
@given(_JUNK)
def test_whatever_a_wrapper_holds_every_remark_is_on_a_line_of_the_file(junk):
    text = as_text(made.policy(junk))
    outcome = outcome_of(text)
    remarks = *outcome.report.findings, *outcome.report.not_checked, *outcome.unreadable
    assert all(1 <= each.line <= text.count("\n") + 1 for each in remarks)


def test_aliases_in_embedded_text_share_the_limit_of_their_file():
    text = f"a: &a {'x' * 1000}\nb: [{'*a,' * 1000}]"
    (error,) = outcome_of(as_text(*[raw_policy(text)] * 20)).unreadable
    assert "aliases expand" in error.problem


def test_text_in_a_quoted_string_is_on_the_line_where_the_string_begins(check):
    run = check(json.dumps(raw_policy(f"\n\n{JOB}"), indent=1))
    assert run.found == ["in.yaml:8 removed-api"]


def test_a_list_and_a_sync_sets_patch_are_opened_too(check):
    patch = {"apiVersion": "batch/v1beta1", "kind": "CronJob", "name": "nightly", "patch": "{}"}
    listed = {"apiVersion": "v1", "kind": "List", "items": [OLD_JOB]}
    run = check(made.hive("SyncSet", resources=[listed], patches=[patch]))
    fields = ["spec.resources[0].items[0].apiVersion", "spec.patches[0].apiVersion"]
    assert [(it["object"], it["field"]) for it in run.items] == [("nightly", it) for it in fields]


@pytest.mark.parametrize("compliance", ["mustnothave", "MustNotHave"])
def test_what_a_policy_forbids_is_not_applied(check, compliance):
    run = check(configuration_policy(OLD_JOB, config("maxPods: -1"), compliance=compliance))
    assert (run.code, run.items, "not checked" in run.err) == (0, [], False)


@pytest.mark.parametrize(
    ("body", "compliance", "rules", "unchecked"),
    [
        (without_selector("maxPods: 300"), "musthave", [], "partial-object"),
        (without_selector("maxPods: -1"), "musthave", ["out-of-range"], "partial-object"),
        (without_selector(SOFT), "musthave", [], "soft-without-grace"),
        (without_selector("evictionHard: {memory.available: 1Gi}"), "musthave", [], "partial"),
        (without_selector("maxPods: 300"), "mustonlyhave", ["empty-selector"], ""),
        (config(SOFT), "musthave", ["soft-without-grace"], "no-pool"),
    ],
)
def test_a_partial_config_has_only_the_faults_that_stand_alone(
    check, body, compliance, rules, unchecked
):
    run = check(configuration_policy(body, compliance=compliance))
    assert (run.rules, unchecked in run.err) == (rules, True)


def test_a_work_that_applies_on_the_server_may_be_partial(check):
    strategy = {
        "resourceIdentifier": {"name": "tuning"},
        "updateStrategy": {"type": "ServerSideApply"},
    }
    body = without_selector("maxPods: 300")
    assert check(made.work(body)).rules == ["empty-selector"]
    assert check(made.work(body, manifestConfigs=[strategy])).rules == []


def test_configs_collide_only_if_they_go_to_the_same_cluster(check):
    one, other = config("maxPods: 300", "one"), config("podPidsLimit: 9000", "other")
    together = made.policy(configuration_policy(one), configuration_policy(other))
    assert check(together).rules == ["hidden-config"]
    assert check(made.template(made.work(one), made.work(other)), other).rules == []


def test_a_pool_that_a_policy_waits_for_is_not_a_whole_cluster(check):
    assert check(configuration_policy(pool(), config(on="gpu"), config(name="b"))).rules == []


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (configuration_policy(config("maxPods: '{{hub .Pods hub}}'")), "kubeletConfig.maxPods"),
        (configuration_policy(config(name="{{ .Name }}-pods")), "metadata.name"),
        (configuration_policy(config(on="{{ .Pool }}")), "machineConfigPoolSelector"),
        (configuration_policy(OLD_JOB | {"apiVersion": "{{ .Api }}"}), "Definition.apiVersion"),
        (configuration_policy("{{ .Object }}"), "[0].objectDefinition"),
        (made.template(config("maxPods: '${{PODS}}'")), "kubeletConfig.maxPods"),
        (made.template(config(f"{SOFT}, evictionSoftGracePeriod: '${{GRACE}}'")), "GracePeriod"),
        (thing("${API}", "CronJob"), "apiVersion"),
        (made.autoscaler("${API}"), "scaleTargetRef.apiVersion"),
        (raw_policy("{{ lookup `v1` `A` `` `` | toYaml }}\n"), "object-templates-raw"),
        (raw_policy(f"{{{{ if .On }}}}{JOB}{{{{ end }}}}: [\n"), "object-templates-raw"),
        (
            raw_policy(f"{{{{ if semverCompare `<4.12` $v }}}}\n{JOB}{{{{ end }}}}\n"),
            "some releases",
        ),
    ],
)
def test_what_a_template_decides_is_listed_as_not_checked(check, body, field):
    run = check(body)
    (line,) = (line for line in run.err.splitlines() if "[templated]" in line)
    assert (run.code, run.items, field in line) == (0, [], True)


def test_what_is_literal_among_templates_is_still_judged_on_its_own_line(check):
    body = raw_config(
        "maxPods: {{ index $pods\n  '{{hub .Name hub}}' }}\ncontainerLogMaxSize: 80MB", "{{ $a }}"
    )
    text = as_text(
        raw_policy(f"{{{{- $a := 1 }}}}\n{{{{ range .All }}}}\n{body}{JOB}{{{{ end }}}}\n")
    )
    lines = [text.splitlines()[item["line"] - 1].strip() for item in check(text).items]
    assert lines == ["containerLogMaxSize: 80MB", JOB.strip()]


def test_the_branches_of_a_condition_are_not_taken_together(check):
    branches = """
        {{ if .Big }}
        maxPods: 500
        reservedSystemCPUs: "0-1"
        {{ else }}
        maxPods: 100
        kubeReservedCgroup: /kube.slice
        {{ end }}
    """
    assert check(raw_policy(raw_config(branches))).items == []
    one, other = raw_config("maxPods: 500", "one"), raw_config("port: 1", "other")
    either = f"{{{{ if .Big }}}}\n{one}{{{{ else }}}}\n{other}{{{{ end }}}}\n"
    assert "hidden-config" not in check(raw_policy(either)).rules


def test_embedded_text_that_is_broken_is_unreadable_and_the_rest_is_checked(check):
    run = check(made.policy(raw_policy("- a: 1\n b: 2\n"), OLD_JOB))
    assert (run.code, run.rules) == (1, ["removed-api"])
    assert "in.yaml:15: in spec.policy-templates[0]" in run.err


def test_a_config_map_of_other_text_is_left_alone(check):
    run = check(thing("v1", "ConfigMap", data={"config": "[core]\nkind: {", "kubelet": 5}))
    assert (run.code, run.err) == (0, "0 errors and 0 warnings in 1 object.\n")


@pytest.mark.parametrize(
    "body",
    [
        made.config_map(config(), key="other"),
        thing("kubernetes.crossplane.io/v1", "Object", spec={"manifest": config()}),
        thing("v1", "ConfigMap", data={"config": made.block({"nodes": [config()]})}),
        thing("kops.k8s.io/v1alpha2", "Cluster", spec={"kubelet": {"maxPods": 200}}),
        made.helm_release(nodeClass={"kubelet": {"maxPods": 200}}),
    ],
)
def test_a_config_in_an_unknown_wrapper_is_listed_as_not_checked(check, body):
    assert check(body).err.count("[embedded-config]") == 1


@pytest.mark.parametrize("header", ["|2", "|2-", "|+2"])
def test_text_that_is_indented_further_than_its_block_is_read(check, header):
    job = "".join(f"      {line}\n" for line in block(OLD_JOB).splitlines())
    text = f"apiVersion: v1\nkind: ConfigMap\ndata:\n  config: {header}\n    # a job\n{job}"
    assert check(text).found == ["in.yaml:6 removed-api"]


def test_objects_are_found_at_any_depth_of_a_charts_values(check):
    text = block(OLD_JOB).replace("nightly", "{{ .Release.Name }}")
    values = {"extraObjects": [OLD_JOB, made.Block(text)], "a": {"b": config("maxPods: -1")}}
    argo = thing("argoproj.io/v1alpha1", "Application")
    argo["spec"] = {"sources": [{"helm": {"valuesObject": values}}]}
    for body in made.helm_release(**values), argo:
        run = check(body)
        assert run.rules == ["removed-api", "removed-api", "out-of-range"]
        assert "embedded-config" not in run.err


def test_a_charts_ordinary_values_raise_nothing(check):
    release = made.helm_release(
        kubelet={"enabled": True, "port": 10250, "serviceMonitor": {"https": True}},
        target={"apiVersion": "batch/v1beta1", "kind": "CronJob", "name": "a"},
        alerts="summary: {{ $labels.pod }} is down in ${CLUSTER}",
    )
    assert check(release).err == "0 errors and 0 warnings in 1 object.\n"


def test_an_object_that_a_template_may_forbid_is_not_checked(check):
    run = check(configuration_policy(OLD_JOB, compliance="{{hub .Wanted hub}}"))
    assert (run.code, "object-templates[0].complianceType" in run.err) == (0, True)


def test_a_name_shows_where_a_template_fills_it_in(check):
    text = block(templates(OLD_JOB)).replace("nightly", "job-{{ .Name }}")
    assert [it["object"] for it in check(raw_policy(text)).items] == ["job-{{...}}"]


def test_an_entry_whose_keys_differ_by_branch_is_not_checked(check):
    choice = "  {{ if .Old }}\n  complianceType: mustnothave\n  {{ else }}\n"
    choice += "  complianceType: musthave\n  {{ end }}\n"
    run = check(raw_policy(block([{"objectDefinition": OLD_JOB}]) + choice))
    assert (run.code, "writes into spec.object-templates-raw[0]." in run.err) == (0, True)


def test_a_mapping_in_place_of_a_list_of_objects_is_not_passed_in_silence(check):
    assert "[not-a-list]" in check(raw_policy(block(templates(OLD_JOB)[0]))).err
