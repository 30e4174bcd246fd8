"""These rules find a pool selector that is empty, ill-formed, or wider than it was typed."""

from collectors.formats.decoding import dig
from collectors.formats.labels import (
    OPERATORS,
    Selector,
    is_label_key,
    is_label_value,
    valueless_labels,
)
from collectors.kubelet.config.openshift import SELECTOR, KubeletConfig
from collectors.kubelet.rules.rule import Fault, Faults, Rule
from collectors.kubelet.syntax.formatting import as_json, listed
from collectors.kubelet.syntax.suggestions import choose_from
from collectors.manifests.fields import dotted
from collectors.manifests.report import Effect

FIELD = dotted(SELECTOR)
POOL_LABEL = "pools.operator.machineconfiguration.openshift.io/"

_ANY_OTHER_VALUE = "*"


def empty_selector(config: KubeletConfig) -> Faults:
    if config.selector.requirements:
        return
    blocks = " It also keeps every pool from rendering." * config.blocks_every_pool
    if dropped := list(_dropped_labels(config, f"That leaves it selecting no pool.{blocks}")):
        yield from dropped
    else:
        message = (
            f"With no machineConfigPoolSelector, or an empty one, it configures no pool.{blocks}"
        )
        label = f'{POOL_LABEL}worker: ""'
        yield Fault(FIELD, message, f"Give it matchLabels, such as {label}.")


def valueless_label(config: KubeletConfig) -> Faults:
    if config.selector.requirements:
        yield from _dropped_labels(config, f"It then selects every pool with {config.selector}.")


def _dropped_labels(config: KubeletConfig, outcome: str) -> Faults:
    for key in valueless_labels(dig(config.manifest.body, *SELECTOR)):
        message = f"The API server drops a label that has no value. {outcome}"
        yield Fault(f"{FIELD}.matchLabels", message, f'Write {key}: "", with the quotes.', (key,))


def invalid_selector(config: KubeletConfig) -> Faults:
    for one in config.selector.requirements:
        takes_values = one.operator in ("In", "NotIn")
        if one.operator not in OPERATORS:
            fix = choose_from(one.operator, OPERATORS)
        elif takes_values != bool(one.values):
            fix = f"Give {one.operator} {'some' if takes_values else 'no'} values."
        elif not is_label_key(one.key) or not all(map(is_label_value, one.values)):
            fix = "Write a label's key and value: letters, digits, dots, dashes and underscores."
        else:
            continue
        yield Fault(FIELD, f"{as_json(str(one))} is not a valid requirement.", fix)


def impossible_selector(config: KubeletConfig) -> Faults:
    """Find a selector whose terms can't all hold, such as one with two pools' labels."""
    required = [one for one in config.selector.requirements if one.operator in ("In", "Exists")]
    own = sorted({one.key for one in required if one.key.startswith(POOL_LABEL)})
    if len(own) > 1:
        pools = listed((key.removeprefix(POOL_LABEL) for key in own), "and")
        every = "both" if len(own) == 2 else "all"
        message = f"Every term must hold, and no pool has {every} labels by default: {pools}."
        yield Fault(FIELD, message, "Write one KubeletConfig for each pool.")
    for key in sorted({one.key for one in required}):
        terms = Selector(tuple(one for one in config.selector.requirements if one.key == key))
        values = {value for one in terms.requirements for value in one.values}
        if not any(terms.matches({key: value}) for value in (*values, _ANY_OTHER_VALUE)):
            message = f"Every term must hold, and no pool can have {terms}."
            yield Fault(FIELD, message, "Keep one term, or write one KubeletConfig for each pool.")


RULES = (
    Rule("empty-selector", empty_selector, Effect.REFUSED),
    Rule("invalid-selector", invalid_selector, Effect.REFUSED),
    Rule("valueless-label", valueless_label, Effect.IGNORED),
)
# Where the pools are known, a selector that matches none of them is an error instead.
WITHOUT_POOLS = (Rule("impossible-selector", impossible_selector, Effect.RISKY),)
