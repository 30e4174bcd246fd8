"""These rules check that each single field is within its range, or is one of its choices."""

from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.kubelet.config.settings import Settings
from collectors.kubelet.rules.rule import Fault, Faults, Rule
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.quantities import parse_duration
from collectors.kubelet.syntax.suggestions import choose_from


class Range(NamedTuple):
    least: int | str
    most: int | str | None = None
    or_zero: bool = False
    since: Minor = Minor(1, 0)

    def __str__(self) -> str:
        span = f"{self.least} or more" if self.most is None else f"{self.least} to {self.most}"
        return f"0, or {span}" if self.or_zero else span

    def holds(self, value: int | str) -> bool:
        number, least, most = (
            parse_duration(each) if isinstance(each, str) else each
            for each in (value, self.least, value if self.most is None else self.most)
        )
        return least <= number <= most or (self.or_zero and number == 0)


RANGES = {
    "containerLogMaxFiles": Range(2),
    "containerLogMaxWorkers": Range(1),
    "containerLogMonitorInterval": Range("3s"),
    "cpuCFSQuotaPeriod": Range("1ms", "1s"),
    "crashLoopBackOff.maxContainerRestartPeriod": Range("1s", "300s"),
    "eventBurst": Range(0),
    "eventRecordQPS": Range(0),
    "healthzPort": Range(0, 65535),
    "imageGCHighThresholdPercent": Range(0, 100),
    "imageGCLowThresholdPercent": Range(0, 100),
    "imageMaximumGCAge": Range("0s"),
    "imageMinimumGCAge": Range("0s", since=Minor(1, 36)),
    "iptablesDropBit": Range(0, 31),
    "iptablesMasqueradeBit": Range(0, 31),
    "kubeAPIBurst": Range(0),
    "kubeAPIQPS": Range(0),
    "logging.flushFrequency": Range("0s"),
    "logging.verbosity": Range(0, 2**31 - 1),
    "maxOpenFiles": Range(0),
    "maxParallelImagePulls": Range(1),
    "maxPods": Range(0),
    "nodeLeaseDurationSeconds": Range(1),
    "nodeStatusMaxImages": Range(-1),
    "oomScoreAdj": Range(-1000, 1000),
    "podsPerCore": Range(0),
    "port": Range(1, 65535),
    "readOnlyPort": Range(0, 65535),
    "registryBurst": Range(0),
    "registryPullQPS": Range(0),
    "tracing.samplingRatePerMillion": Range(0, 1_000_000),
}
SHUTDOWN_PERIODS = ("shutdownGracePeriod", "shutdownGracePeriodCriticalPods")

CHOICES = {
    "authorization.mode": ("Webhook", "AlwaysAllow"),
    "hairpinMode": ("promiscuous-bridge", "hairpin-veth", "none"),
    "imagePullCredentialsVerificationPolicy": (
        "NeverVerify",
        "NeverVerifyPreloadedImages",
        "NeverVerifyAllowlistedImages",
        "AlwaysVerify",
    ),
    "logging.format": ("text", "json"),
    "memoryReservationPolicy": ("None", "TieredReservation"),
    "tlsMinVersion": ("VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"),
    "topologyManagerPolicy": ("none", "best-effort", "restricted", "single-numa-node"),
    "topologyManagerScope": ("container", "pod"),
}


def within(settings: Settings, ranges: dict[str, Range]) -> Faults:
    for name, allowed in ranges.items():
        value = settings[name]
        applies = settings.is_chosen(name) and settings.release >= allowed.since
        if applies and not allowed.holds(value):
            yield Fault(name, f"{name} is {value}, which is out of range.", f"Write {allowed}.")


def among(settings: Settings, choices: dict[str, tuple[str, ...]]) -> Faults:
    for name, allowed in choices.items():
        value = settings[name]
        if settings.is_chosen(name) and value not in allowed:
            yield Fault(name, f"{name} can't be {as_json(value)}.", choose_from(value, allowed))


def out_of_range(settings: Settings) -> Faults:
    yield from within(settings, RANGES)
    if settings.gate("GracefulNodeShutdown"):
        yield from within(settings, dict.fromkeys(SHUTDOWN_PERIODS, Range("1s", or_zero=True)))
    name = "memoryThrottlingFactor"
    if settings.is_chosen(name) and not 0 < settings[name] <= 1:
        message = f"{name} is {settings[name]}, which is out of range."
        yield Fault(name, message, "Write more than 0 and at most 1.")
    name = "userNamespaces.idsPerPod"
    if settings.is_chosen(name) and settings[name] not in range(2**16, 2**32, 2**16):
        message = f"{name} is {settings[name]}, which is out of range."
        yield Fault(name, message, "Write a multiple of 65536, below 4294967296.")


def unknown_value(settings: Settings) -> Faults:
    major, minor = settings.release
    swap = "NoSwap" if settings.release >= Minor(1, 30) else "UnlimitedSwap"
    by_release = {
        "memorySwap.swapBehavior": (swap, "LimitedSwap"),
        "showHiddenMetricsForVersion": (f"{major}.{minor - 1}",),
    }
    return among(settings, CHOICES | by_release)


def run_once(settings: Settings) -> Faults:
    if settings["runOnce"] and settings.release >= Minor(1, 32):
        yield Fault("runOnce", "The kubelet no longer has a run-once mode.", "Remove it.")


RULES = (
    Rule("out-of-range", out_of_range),
    Rule("unknown-value", unknown_value),
    Rule("run-once", run_once),
)
