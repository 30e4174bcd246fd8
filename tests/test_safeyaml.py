import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.formats import safeyaml
from collectors.formats.safeyaml import YAMLError


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("2021-09-14T14:43:00Z", "2021-09-14T14:43:00Z"),
        ("2021-09-14", "2021-09-14"),
        ("12:30:45", "12:30:45"),
        ("=", "="),
        ("<<", "<<"),
        (".inf", ".inf"),
        ("1e999", "1e999"),
        ("9" * 5000, "9" * 5000),
        ("", None),
        ("yes", True),
        ("Off", False),
        ("'yes'", "yes"),
        ("1_000", 1000),
        ("-0644", -420),
        ("0x1F", 31),
        ("1e3", 1000.0),
        ("!!str 5", "5"),
        ("!!int '5'", 5),
        ("!!int five", "five"),
        ("!!python/name:os.system ''", ""),
        (r'"a\0b"', "a\ufffdb"),
        ("{1: a, on: b}", {"1": "a", "on": "b"}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_values_are_those_that_json_can_hold(typed, value):
    loaded = safeyaml.load(f"key: {typed}")["key"]
    assert (loaded, type(loaded)) == (value, type(value))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(encoding):
    assert safeyaml.load("a: é\r\nb: |\r\n  x\r\n".encode(encoding)) == {"a": "é", "b": "x\n"}


def test_empty_documents_are_left_out():
    assert list(safeyaml.load_all("---\n---\n# note\n---\na: 1\n---\n")) == [{"a": 1}]
    assert safeyaml.load("") is None


def test_nodes_keep_lines_and_duplicate_keys():
    (root,) = safeyaml.compose_all("# note\na: 1\na: 2\n")
    assert [(key.value, key.line) for key, _ in root.value] == [("a", 2), ("a", 3)]
    assert safeyaml.value_of(root) == {"a": 2}


def test_own_keys_and_earlier_merges_win():
    text = "- &one {a: 1, b: 1}\n- &two {b: 2, c: 2}\n- {a: 0, <<: [*one, *two]}"
    assert safeyaml.load(text)[2] == {"a": 0, "b": 1, "c": 2}


def alias_chain(levels, width):
    lines = [f"- &a{n + 1} [{', '.join([f'*a{n}'] * width)}]" for n in range(levels)]
    return "\n".join(["- &a0 []", *lines])


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("a: 1\nb: c: d\n", 2, "mapping values are not allowed"),
        ("a: 1\nb: 'open\n\n", 4, "quoted scalar from line 2"),
        ("a:\n\tb: 1\n", 2, "a tab indents"),
        ("a: 1\nb:\xa02\nc: 3\n", 2, "a no-break space"),
        ("a: 1 # b\xa0c\nb: c: d\n", 2, "mapping values are not allowed"),
        (b"a: 1\nb: \xff\n", 2, "UTF-8"),
        ("a: 1\nb: \0\n", 2, "control characters"),
        ("a: 1\n---\nb: 2\n", 3, "one document"),
        ("a: 1\nb: {{ .Values.b }}\n", 2, "template"),
        ("a: {<<: 1}", 1, "takes a mapping"),
        ("a: &a [*a]", 1, "no finished anchor"),
        ("[" * 1_000_000, 1, "nest"),
        ("- " * 1_000_000, 1, "nested over 100"),
        (alias_chain(200, 1), 100, "nested over 100"),
        (alias_chain(30, 9), 7, "aliases expand"),
        (f"- &a {'x' * 1_000_000}\n" + "- *a\n" * 9, 6, "aliases expand"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_line_and_the_cause(text, line, problem):
    with pytest.raises(YAMLError, match=problem) as refusal:
        safeyaml.load(text)
    assert refusal.value.line == line


@settings(derandomize=True, deadline=None)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text("ab:#- \n'é"),
        lambda inner: st.lists(inner) | st.dictionaries(st.text("abc"), inner),
        max_leaves=15,
    )
)
def test_what_yaml_and_json_writers_write_reads_back(value):
    assert safeyaml.load(yaml.safe_dump(value)) == value
    assert safeyaml.load(json.dumps(value)) == value


@pytest.mark.parametrize(
    "text", ["[" + "1," * 100 + "]", "a: 1\n---\n" * 34, "- &a [1, 2, 3]\n" + "- *a\n" * 25]
)
def test_an_input_holds_a_limited_number_of_values(monkeypatch, text):
    monkeypatch.setattr(safeyaml.composer, "MAX_VALUES", 100)
    with pytest.raises(YAMLError, match="over 100 keys and values"):
        list(safeyaml.load_all(text))
