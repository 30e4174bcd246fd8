import json
import os
import tracemalloc

import pytest

from collectors.manifests.linting import lint_paths
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import Unreadable, read_manifests
from collectors.manifests.report import Effect
from collectors.manifests.splitting import MAX_BYTES

POD = """\
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
    - name: app
    - name: proxy
      image: envoy
"""
NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1", "note": "🎉"}}


def read_paths(paths):
    return lint_paths(paths, None)


def read(text):
    return list(read_manifests(text.encode(), "in.yaml"))


def test_a_finding_has_the_line_and_the_dotted_path_of_its_field():
    (pod,) = read(POD)
    found = pod.finding(("spec", "containers", 1, "image"), "rule", Effect.RISKY, "", "")
    assert (found.file, found.line, found.object) == ("in.yaml", 9, "web")
    assert (found.field, found.severity) == ("spec.containers[1].image", "warning")


def test_a_field_that_was_not_typed_takes_its_parents_line():
    (pod,) = read(POD)
    assert pod.line(("spec", "nodeName")) == 5
    assert pod.line(("spec", "containers", 7)) == 6


def test_an_object_from_a_cluster_has_no_lines():
    assert Manifest(NODE).line(("kind",)) is None


def test_lines_run_on_through_helm_output():
    pods = read(f"---\n# Source: a.yaml\n{POD}---\n# Source: empty.yaml\n---\n{POD}")
    assert [pod.line(("kind",)) for pod in pods] == [4, 16]


def test_duplicate_keys_are_reported_and_the_last_one_counts():
    (pod,) = read(POD + "      image: nginx\n")
    path = ("spec", "containers", 1, "image")
    assert list(pod.duplicate_keys()) == [(path, 9)]
    assert (pod.line(path), pod.body["spec"]["containers"][1]["image"]) == (10, "nginx")


def test_a_list_gives_its_items_and_a_typed_list_lends_them_its_kind():
    (node,) = read("apiVersion: v1\nkind: NodeList\nitems:\n- metadata:\n    name: n1\n")
    assert (node.api_version, node.kind, node.name) == ("v1", "Node", "n1")
    assert node.line(("metadata", "name")) == 5
    assert read("apiVersion: v1\nkind: List\nitems: null\n") == []


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (json.dumps(NODE, indent="\t"), [3]),
        (json.dumps([NODE, NODE]), [1, 1]),
        (json.dumps(NODE) * 2, [1, 1]),
        (f"[\n{json.dumps(NODE)},\n{json.dumps(NODE)}\n]", [2, 3]),
        (f"%YAML 1.1\n# a\n---\n{json.dumps(NODE, ensure_ascii=False)}\n...\n", [4]),
        (f"{json.dumps(NODE)}\n\n{json.dumps(NODE)}\n", [1, 3]),
        (json.dumps(NODE, indent=2) + "\n" + json.dumps(NODE, indent=2), [3, 11]),
    ],
)
def test_json_is_read_in_every_layout(text, lines):
    assert [node.line(("kind",)) for node in read(text)] == lines
    assert read(text)[0].body == NODE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(encoding):
    (pod,) = read_manifests(POD.replace("\n", "\r\n").encode(encoding), "in.yaml")
    assert (pod.body, pod.line(("spec",))) == (read(POD)[0].body, 5)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("kind: Pod\nspec:\n  a: 1\n b: 2\n", 4, "not valid YAML"),
        ("kind: Pod\nspec:\n\ta: 1\n", 3, "not valid YAML"),
        ("kind: Pod\nspec:\n  a: {{ .Values.a }}\n", 3, "{{ .Values.a }} is a template"),
        ("{{- if .Values.on }}\nkind: Pod\n{{- end }}\n", 1, "wasn't rendered"),
        ("kind: Pod\n{% if on %}\nspec: {}\n", 2, "wasn't rendered"),
        ("a: '{{ quoted }}'\n b: 2\n", 2, "not valid YAML"),
        ("apiVersion:\xa0v1\nkind: Pod\n", 1, "a no-break space"),
        ("```yaml\nkind: Pod\n```\n", 1, "is Markdown"),
        ("[" * 5000, 1, "nest"),
        ("[" * 101 + "]" * 101, 1, ":1: nested over 100 levels"),
    ],
)
def test_broken_text_names_its_line_and_cause(text, line, words):
    with pytest.raises(Unreadable, match=words) as raised:
        read(text)
    assert raised.value.line == line


def test_a_document_past_the_limit_is_refused():
    with pytest.raises(Unreadable, match="larger than 32 MiB"):
        read(" " * (MAX_BYTES + 1))


def test_the_owner_is_the_controller():
    owners = [{"kind": "A", "name": "a"}, {"kind": "B", "name": "b", "controller": True}]
    assert Manifest({"metadata": {"ownerReferences": owners}}).owner == "B/b"


def test_a_folder_is_read_in_depth_past_what_is_no_manifest(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "pod.YML").write_text(POD)
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    (tmp_path / "values.yaml").write_text("replicas: 3\n")
    (tmp_path / "Chart.yaml").write_text("apiVersion: v2\nname: web\n")
    (tmp_path / ".hidden.yaml").write_text("{")
    os.mkfifo(tmp_path / "pipe.yaml")
    (tmp_path / "README.md").write_text("{")
    found = read_paths([str(tmp_path)])
    assert (found.objects, found.passed_over, found.unreadable) == (1, 2, [])


def test_what_comes_before_and_after_a_broken_document_is_kept(tmp_path):
    (tmp_path / "a.yaml").write_text(f"{POD}---\n{{\n---\n{POD}")
    found = read_paths([str(tmp_path)])
    assert (found.objects, len(found.unreadable)) == (2, 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no Kubernetes object"),
        ("NAME  AGE\nweb   5d\n", "no Kubernetes object"),
        (POD.replace("apiVersion", "apiversion"), "has no apiVersion"),
        (POD + "---\nmetadata: {}\nspec: {}\n", "has no apiVersion and no kind"),
    ],
)
def test_a_named_file_without_an_object_is_never_a_pass(tmp_path, text, words):
    (tmp_path / "a.yaml").write_text(text)
    (error,) = read_paths([str(tmp_path / "a.yaml")]).unreadable
    assert words in error.problem


def test_a_missing_file_and_an_empty_folder_are_unreadable(tmp_path):
    missing, empty = read_paths([str(tmp_path / "gone.yaml"), str(tmp_path)]).unreadable
    assert missing.problem == "No such file or directory"
    assert "no Kubernetes object" in empty.problem


def test_a_name_that_is_too_long_is_unreadable():
    assert [each.problem for each in read_paths(["a" * 300]).unreadable] == ["File name too long"]


def test_finding_a_line_takes_no_memory_for_the_rest_of_the_object():
    (manifest,) = read(f"kind: Pod\nwide: [{'1,' * 20_000}]\nspec:\n  a: [x,\n    y]\n")
    tracemalloc.start()
    lines = [manifest.line(("spec", "a", step)) for step in (1, 2, "absent")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (lines, peak < 100_000) == ([5, 4, 4], True)
