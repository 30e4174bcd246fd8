"""These rules check eviction thresholds, which the kubelet reads only after its validation."""

from collections.abc import Callable
from fractions import Fraction

from collectors.formats.releases import Minor
from collectors.kubelet.config.settings import Settings, default_eviction
from collectors.kubelet.rules.rule import Fault, Faults, Rule
from collectors.kubelet.syntax.formatting import as_json, listed
from collectors.kubelet.syntax.quantities import parse_duration, parse_percentage, parse_quantity
from collectors.kubelet.syntax.suggestions import choose_from, duration_fix, quantity_fix
from collectors.manifests.report import Effect

HARD, SOFT = THRESHOLDS = "evictionHard", "evictionSoft"
GRACE, RECLAIM = "evictionSoftGracePeriod", "evictionMinimumReclaim"
SWITCHED_OFF = ("0%", "100%")


def signals_in(release: Minor) -> list[str]:
    disks = ["nodefs", "imagefs", *(["containerfs"] if release >= Minor(1, 29) else [])]
    of_disks = [f"{disk}.{what}" for disk in disks for what in ("available", "inodesFree")]
    return ["memory.available", *of_disks, "pid.available", "allocatableMemory.available"]


def threshold_of(value: str, capacity: Fraction) -> Fraction:
    """Return how much a threshold holds back, which is zero if it is off or unreadable."""
    if value in SWITCHED_OFF or not _accepts(_is_threshold, value):
        return Fraction(0)
    return parse_percentage(value) * capacity if value.endswith("%") else parse_quantity(value)


def _is_threshold(value: str) -> bool:
    return 0 <= parse_percentage(value) <= 1 if value.endswith("%") else parse_quantity(value) > 0


def _is_reclaim(value: str) -> bool:
    return parse_percentage(value) > 0 if value.endswith("%") else parse_quantity(value) >= 0


def _accepts(test: Callable[[str], bool], value: str) -> bool:
    try:
        return test(value)
    except ValueError:
        return False


def eviction_signal(settings: Settings) -> Faults:
    signals = signals_in(settings.release)
    for name in HARD, SOFT, GRACE, RECLAIM:
        for signal in settings[name]:
            if signal not in signals:
                message = f"There is no eviction signal {as_json(signal)}."
                yield Fault(name, message, choose_from(signal, signals), (signal,))


def eviction_value(settings: Settings) -> Faults:
    threshold = _is_threshold, "a quantity above 0, or 0% to 100%"
    tests = {HARD: threshold, SOFT: threshold, RECLAIM: (_is_reclaim, "a quantity, or above 0%")}
    for name, (test, wanted) in tests.items():
        for signal, value in settings[name].items():
            if not _accepts(test, value):
                fix = quantity_fix(value, "Write an amount such as 500Mi or 10%.")
                yield Fault(name, f"{signal} takes {wanted}, not {as_json(value)}.", fix, (signal,))


def grace_period(settings: Settings) -> Faults:
    for signal, value in settings[GRACE].items():
        if not _accepts(lambda text: parse_duration(text) >= 0, value):
            message = f"A grace period is a duration of 0s or more, not {as_json(value)}."
            yield Fault(GRACE, message, duration_fix(value), (signal,))


def soft_without_grace(settings: Settings) -> Faults:
    signals = signals_in(settings.release)
    for signal, value in settings[SOFT].items():
        if signal in signals and signal not in settings[GRACE] and value not in SWITCHED_OFF:
            message = f"The soft threshold on {signal} has no grace period."
            yield Fault((SOFT, GRACE), message, f"Add {signal}: 1m30s under {GRACE}.", (signal,))


def partial_eviction(settings: Settings) -> Faults:
    defaults = default_eviction(settings.release)
    lost = [signal for signal in defaults if signal not in settings[HARD]]
    # This default came with 1.30, so the node tuning operator and older guides leave it out.
    if set(lost) - {"imagefs.inodesFree"}:
        disks = not any(signal.startswith(("nodefs", "imagefs")) for signal in settings[HARD])
        message = f"Setting {HARD} drops its other defaults: {listed(lost, 'and')}."
        message += " Disk eviction is lost, so a full disk evicts nothing." if disks else ""
        fix = f"Add {listed((f'{signal}: {defaults[signal]}' for signal in lost), 'and')}"
        merge = ", or set mergeDefaultEvictionSettings: true"
        yield Fault(HARD, message, f"{fix}{merge if settings.release >= Minor(1, 33) else ''}.")


def threshold_off(settings: Settings) -> Faults:
    for name in THRESHOLDS:
        for signal, value in settings[name].items():
            if value in SWITCHED_OFF:
                message = f"Exactly {value} switches the threshold on {signal} off."
                yield Fault(name, message, "Write a value in between, if you want one.", (signal,))


def containerfs_threshold(settings: Settings) -> Faults:
    for name in THRESHOLDS:
        for signal in settings[name]:
            if signal.startswith("containerfs.") and signal in signals_in(settings.release):
                message = "The kubelet takes containerfs thresholds from nodefs or imagefs."
                yield Fault(name, message, "Set one of those instead.", (signal,))


RULES = (
    Rule("eviction-signal", eviction_signal),
    Rule("eviction-value", eviction_value),
    Rule("grace-period", grace_period),
    Rule("soft-without-grace", soft_without_grace),
    Rule("partial-eviction", partial_eviction, Effect.RISKY, needs_whole_field=True),
    Rule("threshold-off", threshold_off, Effect.RISKY),
    Rule("containerfs-threshold", containerfs_threshold, Effect.IGNORED),
)
