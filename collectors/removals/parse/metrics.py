"""An API server's /metrics: counters that live in one process and name no caller."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from prometheus_client.parser import text_string_to_metric_families

from collectors.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.table import DOOMED, reported_release
from collectors.removals.usage import ANYONE, NAME_LENGTH, OPEN_WATCH, Usage, Witness

# A page runs to tens of megabytes, nearly all histograms, so only these lines are parsed.
# `apiserver_longrunning_gauge` is the name before 1.23; some releases have both.
_WANTED = re.compile(
    rb"\n(?:apiserver_(?:request_total|requested_deprecated_apis|longrunning_(?:requests|gauge))"
    rb"|process_start_time_seconds)[{ ].*(?=\n)"
)
# OpenShift labels the control plane's own requests. These clients call every API.
_HARMLESS_CLIENTS = {"kube-apiserver", "kube-controller-manager", "cluster-policy-controller"}


@dataclass
class Scrape:
    """`counters` is keyed by `<api> <verb>`, so that it can be stored as it is."""

    started: float = 0
    deprecated: dict[Api, Minor | None] = field(default_factory=dict)
    counters: Counter[str] = field(default_factory=Counter)
    open_watches: dict[Api, int] = field(default_factory=dict)


def parse_metrics(page: bytes, also: Collection[Api] = ()) -> Scrape:
    """Keep the APIs that the table, the server or `also` calls deprecated.

    Raises `ValueError` for a page that can't vouch for silence. The start time comes after the
    counters, so a page that was cut short lacks it.
    """
    scrape = Scrape()
    samples: dict[str, list[tuple[Api, dict[str, str], int]]] = {}
    text = b"".join(_WANTED.findall(b"\n" + page)).decode(errors="replace").replace("\0", "")
    for family in text_string_to_metric_families(text):
        for name, labels, value, *_ in family.samples:
            api = Api(*(labels.get(key, "") for key in Api._fields))
            if not 0 <= value < 2**53 or len(str(api)) > NAME_LENGTH:
                continue
            if name == "process_start_time_seconds":
                scrape.started = value
            samples.setdefault(name, []).append((api, labels, int(value)))
    if not scrape.started or "apiserver_request_total" not in samples:
        raise ValueError("the reply lacks apiserver_request_total or process_start_time_seconds")

    for api, labels, value in samples.get("apiserver_requested_deprecated_apis", []):
        if value:
            scrape.deprecated[api] = reported_release(labels.get("removed_release", ""))
    wanted = {*DOOMED, *scrape.deprecated, *also}
    counted = set()
    for api, labels, value in samples["apiserver_request_total"]:
        if api in wanted and value:
            counted.add(api)
            if labels.get("system_client") not in _HARMLESS_CLIENTS:
                scrape.counters[f"{api} {labels.get('verb', '').lower()[:20]}"] += value
    scrape.counters.update(f"{api} " for api in scrape.deprecated if api not in counted)

    gauge = samples.get("apiserver_longrunning_requests")
    for api, _, value in gauge or samples.get("apiserver_longrunning_gauge", []):
        if api in wanted and value:
            scrape.open_watches[api] = scrape.open_watches.get(api, 0) + value
    return scrape


def increases(scrape: Scrape, before: Mapping[str, int], since: int, now: int) -> list[Usage]:
    """The requests that one process has finished since its counters stood at `before`."""
    usage = []
    for key, total in scrape.counters.items():
        name, _, verb = key.rpartition(" ")
        earlier = before.get(key, 0)
        # A counter that fell was reset, so all that it holds is new.
        if requests := total - earlier if total >= earlier else total:
            row = Usage(Api.named(name), Witness.METRICS, ANYONE, "", verb, since, now, requests)
            usage.append(row)
    return usage


def open_watches(scrape: Scrape, now: int) -> list[Usage]:
    return [
        Usage(api, Witness.METRICS, ANYONE, "", OPEN_WATCH, now, now, count)
        for api, count in scrape.open_watches.items()
    ]
