import json
from typing import NamedTuple

import pytest
from django.core.management import call_command

from tests.kubelet.objects import as_text


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def items(self):
        return json.loads(self.out)["items"]

    @property
    def found(self):
        """Each finding as `file:line rule`."""
        return [f"{it['file']}:{it['line']} {it['rule']}" for it in self.items]

    @property
    def rules(self):
        return [item["rule"] for item in self.items]


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    """Write these files, each from text or from objects, and run the command in their folder."""
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments, format="json", release="4.19"):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            objects = content if isinstance(content, list) else [content]
            (tmp_path / name).write_text(content if isinstance(content, str) else as_text(*objects))
        code = 0
        try:
            call_command("lint", "--format", format, "--release", release, *(arguments or ["."]))
        except SystemExit as exit:
            code = exit.code
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture
def check(lint):
    """Run the command on one file, `in.yaml`, that holds this text or these objects."""
    return lambda *content, **options: lint(
        {"in.yaml": content[0] if isinstance(content[0], str) else list(content)},
        "in.yaml",
        **options,
    )
