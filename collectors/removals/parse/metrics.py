"""This parses an API server's /metrics, whose counters live in one process and name no caller."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO

from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.table import REMOVED_APIS, reported_release
from collectors.removals.usage import (
    ANYONE,
    CONTROL_PLANE,
    NAME_LENGTH,
    OPEN_WATCH,
    OTHER_AGENTS,
    TrafficSource,
    Usage,
)

# A page runs to tens of megabytes, nearly all histograms, so only these lines are kept.
# `apiserver_longrunning_gauge` is the name before 1.23; some releases have both.
_WANTED = re.compile(
    rb"\n(apiserver_(?:request_total|requested_deprecated_apis|longrunning_(?:requests|gauge))"
    rb"|process_start_time_seconds)([{ ].*)(?=\n)"
)
# A whole page is in alphabetical order, so it starts with one of these families.
_SAVED = re.compile(
    rb"(?:# (?:HELP|TYPE) (?:aggregator|apiextensions|apiserver)_\w+ |apiserver_\w+\{)"
)
_LONGEST_LINE = 1 << 16


@dataclass
class Scrape:
    """`counters` is keyed by `<api> <verb>`, so that it can be stored as it is."""

    started: float = 0
    # The start time comes after the counters, so a page that was cut short lacks it.
    is_whole: bool = False
    deprecated: dict[Api, Minor | None] = field(default_factory=dict)
    counters: Counter[str] = field(default_factory=Counter)
    open_watches: dict[Api, int] = field(default_factory=dict)
    agents: str = ""  # This is `OTHER_AGENTS` if the counters leave out the control plane.


def is_saved_metrics(head: bytes) -> bool:
    """Say whether a file starts like an API server's /metrics, or like lines picked from it."""
    return bool(_SAVED.match(head.lstrip()))


def wanted_lines(stream: BinaryIO) -> bytes:
    """Return those lines of a saved page that `parse_metrics` reads."""
    lines = (line.rstrip() for line in iter(partial(stream.readline, _LONGEST_LINE), b""))
    return b"".join(line + b"\n" for line in lines if _WANTED.match(b"\n" + line + b"\n"))


def parse_metrics(page: bytes, also: Collection[Api] = ()) -> Scrape:
    """Keep the APIs that the table, the server or `also` calls deprecated.

    This raises `ValueError` for a line that is broken.
    """
    lines: dict[str, list[str]] = defaultdict(list)
    for name, rest in _WANTED.findall(b"\n" + page):
        lines[name.decode()].append((name + rest).decode(errors="replace").replace("\0", ""))
    started = [value for *_, value in _samples(lines["process_start_time_seconds"])]
    scrape = Scrape(started[-1] if started else 0)
    scrape.is_whole = bool(started and lines["apiserver_request_total"])

    for api, labels, _ in _samples(lines["apiserver_requested_deprecated_apis"]):
        scrape.deprecated[api] = reported_release(labels.get("removed_release", ""))
    wanted = {*REMOVED_APIS, *scrape.deprecated, *also}
    counted = set()
    for api, labels, value in _samples_about(wanted, lines["apiserver_request_total"]):
        counted.add(api)
        if labels.get("system_client") in CONTROL_PLANE:
            scrape.agents = OTHER_AGENTS
        else:
            scrape.counters[f"{api} {labels.get('verb', '').lower()[:20]}"] += int(value)
    scrape.counters.update(f"{api} " for api in scrape.deprecated if api not in counted)

    gauge = lines["apiserver_longrunning_requests"] or lines["apiserver_longrunning_gauge"]
    for api, _, value in _samples_about(wanted, gauge):
        scrape.open_watches[api] = scrape.open_watches.get(api, 0) + int(value)
    return scrape


def _samples(lines: Iterable[str]) -> Iterator[tuple[Api, dict[str, str], float]]:
    """Yield the samples that are above zero."""
    # This package brings an HTTP server with it, which every command would wait for as it starts.
    from prometheus_client.parser import text_string_to_metric_families

    for family in text_string_to_metric_families("\n".join(lines)):
        for _, labels, value, *_ in family.samples:
            api = Api(*(labels.get(key, "") for key in Api._fields))
            if 0 < value < 2**53 and len(str(api)) <= NAME_LENGTH:
                yield api, labels, value


def _samples_about(apis: set[Api], lines: list[str]) -> Iterator[tuple[Api, dict[str, str], float]]:
    """Only the few lines with such a resource and version are parsed, out of thousands."""
    pairs = {(api.resource, api.version) for api in apis}
    likely = (
        line for line in lines if (_label("resource", line), _label("version", line)) in pairs
    )
    return (sample for sample in _samples(likely) if sample[0] in apis)


def _label(name: str, line: str) -> str:
    match = re.search(rf'\b{name}="([^"]*)"', line)
    return match[1] if match else ""


def increases(scrape: Scrape, before: Mapping[str, int], since: int, now: int) -> list[Usage]:
    """Return the requests that one process has finished since its counters stood at `before`."""
    usage = []
    for key, total in scrape.counters.items():
        name, _, verb = key.rpartition(" ")
        earlier = before.get(key, 0)
        # A counter that fell was reset, so all that it holds is new.
        if requests := total - earlier if total >= earlier else total:
            who = (ANYONE, scrape.agents, verb)
            usage.append(Usage(Api.named(name), TrafficSource.METRICS, *who, since, now, requests))
    return usage


def open_watches(scrape: Scrape, now: int) -> list[Usage]:
    return [
        Usage(api, TrafficSource.METRICS, ANYONE, "", OPEN_WATCH, now, now, count)
        for api, count in scrape.open_watches.items()
    ]
