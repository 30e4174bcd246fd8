import io
import json
import os
import subprocess

import pytest
from django.core.management import CommandError, call_command

from tests.kubelet.objects import as_text, config, node, pool
from tests.lab.product import Product

CRON_JOB = {"apiVersion": "batch/v1beta1", "kind": "CronJob", "metadata": {"name": "nightly"}}


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    """Run it on `in.yaml`, with no database at hand. Gives the exit code and both outputs."""
    monkeypatch.chdir(tmp_path)

    def run(text, *arguments):
        (tmp_path / "in.yaml").write_text(text)
        code = 0
        try:
            call_command("lint", *arguments, "in.yaml")
        except SystemExit as exit:
            code = exit.code
        return code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("settings", "usually", "strictly"),
    [("maxPods: 500", 0, 0), ("maxPod: 500", 0, 3), ("maxPods: -1", 3, 3)],
)
def test_errors_exit_3_and_so_do_warnings_when_strict(lint, settings, usually, strictly):
    text = as_text(config(settings))
    assert (lint(text)[0], lint(text, "--strict")[0]) == (usually, strictly)


def test_a_finding_is_printed_with_its_place_and_its_fix(lint):
    assert lint(as_text(config("systemReserved: {memory: 1GB}"), pool(machines=1), node()))[1] == (
        "in.yaml:12: error (breaks-node): tuning spec.kubeletConfig.systemReserved.memory "
        "[reserved-quantity]\n"
        '    "1GB" is not a quantity.\n'
        "    Fix: Write 1Gi.\n"
        "1 error and 0 warnings in 3 objects.\n"
    )


def test_json_is_the_apis_list_with_file_and_line(lint):
    _, out, err = lint(as_text(config("maxPod: 500")), "--json")
    item = {
        "file": "in.yaml",
        "line": 11,
        "object": "tuning",
        "field": "spec.kubeletConfig.maxPod",
        "rule": "unknown-field",
        "severity": "warning",
        "effect": "ignored",
        "message": 'There is no field "maxPod" here, so it is dropped. Did you mean maxPods?',
        "owner": None,
    }
    assert json.loads(out) == {"items": [item], "next": None}
    assert "not checked: tuning [no-pool]" in err


@pytest.mark.parametrize(
    ("release", "code"), [("4.19", 0), ("1.33", 0), ("4.21", 3), ("v1.34.2", 3)]
)
def test_the_release_may_be_kubernetes_or_openshift(lint, release, code):
    assert lint(as_text(config("failSwapOn: false")), "--release", release)[0] == code


def test_a_release_that_is_no_version_is_a_usage_error(lint):
    with pytest.raises(CommandError, match="Write Kubernetes as"):
        lint("", "--release", "latest")


def test_unreadable_input_exits_1_and_the_rest_is_still_checked(lint):
    code, out, err = lint(as_text(config("maxPods: -1")) + "---\nmaxPods: {{ .Values.pods }}\n")
    assert (code, "out-of-range" in out, "Some input couldn't be read" in out) == (1, True, True)
    assert err.startswith("in.yaml:13: {{ .Values.pods }} is a template that wasn't rendered.")


def test_other_subjects_checks_run_on_the_same_input(lint, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(as_text(CRON_JOB).encode())))
    _, out, _ = lint(as_text(config("maxPods: -1")), "--json", "-")
    found = [(item["file"], item["effect"]) for item in json.loads(out)["items"]]
    assert found == [("-", "removed"), ("in.yaml", "breaks-node")]


def test_text_from_a_file_cannot_drive_the_terminal(lint):
    _, out, _ = lint(as_text(config(name="a\x1b[2J\nb", kubeletConfig={"x\x1b[2J": 1})))
    assert "\x1b" not in out
    assert r"a\x1b[2J\nb" in out


@pytest.mark.slow
def test_it_needs_no_database_and_writes_nothing(tmp_path):
    absent = f"sqlite:///{tmp_path}/absent/db.sqlite3"
    product = Product(tmp_path, DATABASE_URL=absent, HOME=str(tmp_path))
    done = product.run("lint", "-", input=as_text(config("maxPods: -1")), code=3)
    assert done.stdout.startswith("-:11: error (breaks-node)")
    product.run("lint", "--release", "9", "-", code=2)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_reader_that_stops_early_gets_no_traceback(tmp_path):
    text = as_text(config(kubeletConfig={f"key{number}": 1 for number in range(300)}))
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"capture_output": False, "stdout": writer, "stderr": subprocess.PIPE}
    done = Product(tmp_path).run("lint", "-", input=text, code=1, **streams)
    os.close(writer)
    assert done.stderr == ""
