"""The checker against the real kubelet. KUBELET_CASES=5000 makes the long run."""

import os
import re
from itertools import islice

import pytest

from collectors.formats.releases import Minor
from collectors.kubelet.checker.manifests import check_kubelets
from collectors.kubelet.checker.rule_runner import START_UP, VALIDATION
from collectors.kubelet.config.gates import GATES
from collectors.kubelet.rules.formats import CIPHERS
from collectors.manifests.reading import read_manifests
from tests.kubelet.generated import configurations
from tests.kubelet.real_kubelet import real_kubelet
from tests.lab.programs import program

pytestmark = pytest.mark.slow

RELEASE = Minor(1, 34)
CASES = int(os.environ.get("KUBELET_CASES", 250))
AFTER_VALIDATION = {rule.name for rule in START_UP}


@pytest.fixture(scope="module")
def kubelet():
    with real_kubelet(program("kubernetes-server=1.34.3", "kubelet")) as kubelet:
        yield kubelet


def broken_rules(text):
    report = check_kubelets(list(read_manifests(text.encode(), "config.yaml")), RELEASE)
    errors = {found.rule for found in report.findings if found.severity == "error"}
    return errors - AFTER_VALIDATION


def test_what_the_kubelet_refuses_is_an_error_and_what_it_passes_is_none(kubelet):
    disagreements, confirmed, passed = [], set(), 0
    for text in islice(configurations(seed=1, socket=kubelet.socket), CASES):
        refusal, rules = kubelet.refusal(text), broken_rules(text)
        passed += refusal is None
        if bool(refusal) != bool(rules):
            disagreements.append(f"{text}kubelet: {refusal}\nchecker: {rules}\n")
        elif len(rules) == 1:
            confirmed |= rules
    print(f"{CASES} cases: the kubelet passed {passed} and refused {CASES - passed}")
    assert not disagreements, "\n".join(disagreements)
    assert passed > CASES / 10
    # Each rule was, at least once, the only reason for a refusal. One depends on the host.
    assert confirmed == {"wrong-type"} | {rule.name for rule in VALIDATION} - {"cgroup-version"}


def test_the_gates_and_ciphers_are_those_that_the_kubelet_lists(kubelet):
    usage = kubelet.run("--help")
    listed = set(re.findall(r"(\w+)=true\|false", usage))
    open_to_choice = {n for n, gate in GATES.items() if not (gate.until or gate.locked_since)}
    assert len(listed) > 100
    assert listed <= open_to_choice
    assert set(re.findall(r"\bTLS_\w+", usage)) == set(CIPHERS)
