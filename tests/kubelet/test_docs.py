import re
from pathlib import Path

from collectors.kubelet.checker.rule_runner import START_UP, VALIDATION
from collectors.kubelet.rules import api_server, capacity, intent, operator, selector

MANUAL = (Path(__file__).parents[2] / "docs" / "kubelet.md").read_text("utf-8")


def rules_under(heading):
    section = MANUAL.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    first_cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return set(re.findall(r"`(.*?)`", " ".join(first_cells)))


def test_the_manual_calls_confirmed_exactly_the_rules_that_the_kubelet_confirms():
    confirmed = {"wrong-type"} | {rule.name for rule in VALIDATION} - {"cgroup-version"}
    assert rules_under("Rules that the kubelet confirmed") == confirmed


def test_the_manual_lists_every_other_rule():
    others = (
        *START_UP,
        *capacity.RULES,
        *intent.RULES,
        *operator.RULES,
        *operator.POOL_RULES,
        *selector.RULES,
        *selector.WITHOUT_POOLS,
        *api_server.RULES,
    )
    assert {rule.name for rule in others} <= rules_under("Rules that rest on reading the source")
