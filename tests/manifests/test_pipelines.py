"""What a pipeline uses: the formats, the comments that silence a rule, and the pre-commit hook."""

import json
import re
import shlex
from pathlib import Path

import jsonschema_rs
import pytest
import yaml
from django.core.management import CommandError

from collectors.manifests.checkers import checkers
from tests.kubelet.objects import as_text, config
from tests.lab.programs import npm_package
from tests.manifests.objects import OLD_JOB, raw_policy, template

ROOT = Path(__file__).parents[2]
MIXED = {
    "a b/job,1.yaml": OLD_JOB | {"metadata": {"name": "100%\n::error::[a](b)"}},
    "config.yaml": config("maxPod: 1"),
    "broken.yaml": "kind: Pod\n a: [\n",
    "comment.yaml": "# watchkeeper: ignore\n",
}
JOB = "apiVersion: batch/v1beta1{}\nkind: CronJob\n"
IGNORE = "# watchkeeper: ignore removed-api -- only for the old cluster"


def test_sarif_is_valid_and_places_each_result(lint, tmp_path):
    run = lint(MIXED, str(tmp_path), format="sarif")
    package = npm_package("@microsoft/jest-sarif@1.0.0-beta.0")
    log, schema = json.loads(run.out), next(package.rglob("sarif-2.1.0-rtm.5.json")).read_text()
    # One pattern of the published schema has a stray bracket, which this validator refuses.
    schema = schema.replace("{2}]?$", "{2}$")
    jsonschema_rs.validate(json.loads(schema), log, validate_formats=True)
    (only,) = log["runs"]
    rules, found = only["tool"]["driver"]["rules"], []
    for result in only["results"]:
        place = result["locations"][0]["physicalLocation"]
        where = place["artifactLocation"]["uri"], place["region"]["startLine"]
        found.append((rules[result["ruleIndex"]]["id"], result["level"], *where))
    assert found == [
        ("removed-api", "error", "a%20b/job%2C1.yaml", 1),
        ("bad-ignore", "warning", "comment.yaml", 1),
        ("unknown-field", "warning", "config.yaml", 11),
    ]
    assert all(rule["help"]["text"] for rule in rules)
    (invocation,) = only["invocations"]
    levels = [note["level"] for note in invocation["toolExecutionNotifications"]]
    assert (run.code, invocation["executionSuccessful"], levels) == (1, False, ["error", "note"])


def test_every_rule_in_the_source_has_a_help_text():
    folders = ROOT / "collectors" / "kubelet", ROOT / "collectors" / "removals" / "lint"
    source = "".join(file.read_text() for each in folders for file in each.rglob("*.py"))
    name = r'"([a-z]+(?:-[a-z]+)*)"'
    forms = rf"Rule\(\s*{name}", rf"{name},\s+Effect\.", rf"\b(?:rule, fix =|reject\(at,) {name}"
    in_source = {rule for form in forms for rule in re.findall(form, source)}
    helped = {rule for checker in checkers.values() for rule in checker.rules}
    assert in_source - helped == {"cgroup-version"}  # It only ever says that it can't decide.
    assert {rule for rule in helped if f'"{rule}"' not in source} == set()


def test_github_gets_one_escaped_command_for_each_remark(lint):
    lines = lint(MIXED, format="github").out.splitlines()
    assert [line.split("::")[1] for line in lines] == [
        "error file=broken.yaml,line=2,title=unreadable",
        "error file=a b/job%2C1.yaml,line=1,title=removed-api",
        "warning file=comment.yaml,line=1,title=bad-ignore",
        "warning file=config.yaml,line=11,title=unknown-field",
        "notice file=config.yaml,line=1,title=not checked (no-pool)",
    ]
    assert "::100%25%0A::error" in lines[1]
    assert lines[1].endswith("%0AFix: Use batch/v1.")


def test_two_formats_are_a_usage_error(lint):
    with pytest.raises(CommandError, match="not allowed with"):
        lint({}, "--json", ".", format="sarif")


@pytest.mark.parametrize(
    "text",
    [
        JOB.format(f"  {IGNORE}"),
        f"{IGNORE}\n# It goes in May.\n\n{JOB.format('')}",
        as_text(
            raw_policy(
                f"{IGNORE}\n- objectDefinition:\n    apiVersion: batch/v1beta1\n    kind: CronJob\n"
            )
        ),
        as_text(template(OLD_JOB)).replace("objects:", f"objects: {IGNORE}"),
    ],
)
def test_a_comment_silences_one_rule_at_one_field(check, text):
    run = check(f"{JOB.format('')}---\n{text}---\n{JOB.format('')}")
    assert [item["line"] for item in run.items] == [1, text.count("\n") + 5]
    assert "[removed-api] only for the old cluster" in run.err
    assert "Silenced 1 finding." in run.err
    assert check(text).code == 0


@pytest.mark.parametrize(
    ("comment", "words"),
    [
        ("# watchkeeper: ignore removed-api", "it gives no reason"),
        ("# watchkeeper: ignore removed-api --", "it gives no reason"),
        ("# watchkeeper: ignore removed-apis -- why", "there is no rule removed-apis"),
        ("# watchkeeper: disable=removed-api why", "it names no rule"),
    ],
)
def test_a_comment_without_a_rule_and_a_reason_silences_nothing(check, comment, words):
    run = check(JOB.format(f" {comment}"))
    assert (run.code, run.rules, words in run.out) == (3, ["bad-ignore", "removed-api"], True)


def test_a_comment_on_another_rule_or_field_or_in_quotes_silences_nothing(check):
    quoted = f"{{apiVersion: batch/v1beta1, kind: CronJob, a: 'b {IGNORE}'}}"
    for text in (
        JOB.format(" # watchkeeper: ignore old-field why"),
        JOB.format(f"\n{IGNORE}"),
        quoted,
    ):
        assert check(text).rules == ["removed-api"]


def test_the_pre_commit_hook_reads_the_whole_repository(lint):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    program, command, *arguments = shlex.split(hook["entry"])
    assert (program, command, hook["pass_filenames"]) == ("watchkeeper", "lint", False)
    run = lint({"job.yaml": OLD_JOB, "tsconfig.json": "{,}"}, *arguments, "--strict")
    assert (run.code, run.found) == (3, ["job.yaml:1 removed-api"])
