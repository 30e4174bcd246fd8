"""`apply` makes the rules match the fleet file's `notifications`."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from collectors.notifications.delivery.destination import destination_of
from collectors.notifications.models import Rule
from tests.lab.receivers import SECRET

RULES = """
notifications:
  - name: on-call
    to: URL/a
    severity: error
    subjects: [upgrades, policies]
    labels: {env: prod}
    resolved: false
  - name: oom
    to_env: HOOK
    events: type=Warning&reason=OOMKilling
    quiet_minutes: 10
    labels: [env=prod, env=staging]
  - name: weekly
    to_file: hook.txt
    digest: weekly
"""


@pytest.fixture
def apply(db, tmp_path, webhook, monkeypatch):
    monkeypatch.setenv("HOOK", f"{webhook.url}/b\n")
    (tmp_path / "hook.txt").write_text(f"{webhook.url}/c\r\n", "utf-16")

    def run(text, *options):
        (file := tmp_path / "fleet.yaml").write_text(text.replace("URL", webhook.url))
        output = StringIO()
        try:
            call_command("apply", file, *options, stdout=output, stderr=output)
        except CommandError as error:
            output.write(str(error))
        assert SECRET not in output.getvalue()
        return output.getvalue()

    return run


def test_apply_makes_changes_and_prunes_only_its_own_rules(apply):
    assert apply(RULES, "--dry-run").count(": created") == 3
    assert not Rule.objects.exists()
    apply(RULES)
    call, oom, weekly = rules = Rule.objects.order_by("name")
    assert [destination_of(it)[-2:] for it in rules] == ["/a", "/b", "/c"]
    assert (call.severity, call.labels, call.resolved) == ("error", ["env=prod"], False)
    assert (oom.kind, oom.quiet_minutes, len(oom.labels)) == ("events", 10, 2)
    assert (weekly.kind, weekly.severity) == ("weekly", "info")

    before = list(rules.values())
    assert "notification " not in apply(RULES)
    assert list(rules.values()) == before
    changed = apply(RULES.replace("URL/a", "URL/d").replace("error", "warning"))
    assert "notification on-call: changed severity, destination" in changed

    Rule.objects.create(name="from-the-admin")
    first = RULES.partition("  - name: oom")[0]
    apply(first)
    assert Rule.objects.count() == 4
    assert apply(first, "--prune").count(": removed") == 2
    assert sorted(map(str, Rule.objects.all())) == ["from-the-admin", "on-call"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("severity: error", "Give `to` or `to_file` or `to_env`"),
        ("to: URL, to_env: HOOK", "can't go with `to`"),
        (f"to: 'syslog://{SECRET}'", "network services"),
        ("to_env: UNSET_HOOK", "UNSET_HOOK is empty, or isn't set"),
        ("to_file: URL", "goes under `to`"),
        ("to_file: missing.txt", "can't be read"),
        ("to: URL, severity: high", "error, warning, info"),
        ("to: URL, subjects: [events]", "Give one of: sources"),
        ("to: URL, digest: monthly", "daily, weekly"),
        ("to: URL, events: typ=Warning", "no such parameter"),
        ("to: URL, events: ", "Give it a value"),
        ("to: URL, events: type=Warning, digest: daily", "doesn't go with a rule on events"),
        ("to: URL, hourly_cap: 0", "from 1 to 1000"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_applied(apply, keys, said):
    assert said in apply(f"{RULES}  - {{name: wrong, {keys}}}\n")
    assert not Rule.objects.exists()
