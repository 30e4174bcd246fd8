"""These functions time processes and calls, and print each result beside its target."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

RUNS = int(os.environ.get("RUNS", "3"))


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


# A yardstick times kubectl afresh, in seconds, as a shared host's speed drifts by the minute.
Yardstick = Callable[[], float]


def cost_of(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> Cost:
    """Measure with GNU time, as a direct child would start with this process's peak memory."""
    with tempfile.NamedTemporaryFile("r") as figures:
        timed = ["/usr/bin/time", "-f", "%e %U %S %M", "-o", figures.name, *command]
        subprocess.run(timed, env=environment, stdout=subprocess.DEVNULL, check=True)
        seconds, user, system, kilobytes = map(float, figures.read().split())
    return Cost(seconds, user + system, kilobytes / 1000)


def by_turns(*actions: Callable[[], Cost]) -> list[Cost]:
    """Run the actions in turn several times, and return the median cost of each."""
    rounds = [[action() for action in actions] for _ in range(RUNS)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def seconds_of(action: Callable[[], object], runs: int = RUNS) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return median(times)


def seconds_by_turns(*actions: Callable[[], object], runs: int = RUNS) -> list[float]:
    rounds = [[seconds_of(action, runs=1) for action in actions] for _ in range(runs)]
    return [median(times) for times in zip(*rounds, strict=True)]


def report(work: str, measured: float, limit: float, unit: str, target: str = "") -> None:
    """Print the result as a row of a Markdown table."""
    verdict = "met" if measured <= limit else "**missed**"
    allowed = f"{target} = " * bool(target) + _amount(limit, unit)
    print(f"| {work} | {_amount(measured, unit)} | {allowed} | {verdict} |", flush=True)


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
