"""This polls what every API server says about itself: its metrics, and the APIs that it serves."""

from contextlib import suppress
from functools import partial

from django.utils import timezone

from collectors.api.errors import NotInstalled, PollError
from collectors.api.polling import Poll
from collectors.formats.decoding import text_at
from collectors.formats.releases import minor_of
from collectors.removals.apis import Api
from collectors.removals.models import Fact
from collectors.removals.parse.metrics import Scrape, parse_metrics
from collectors.removals.sources.traffic import storing_traffic
from collectors.removals.store.facts import deprecated_apis, put_fact
from collectors.removals.store.metrics import SCRAPES_TO_MEET_ALL, store_scrape
from collectors.removals.table import REMOVED_APIS
from collectors.removals.usage import TrafficSource, moment_at


def collect_metrics(poll: Poll) -> None:
    page, now = poll.client.body("/metrics"), timezone.now()
    scrape = Scrape()
    with suppress(ValueError):
        scrape = parse_metrics(page, also=deprecated_apis(poll.cluster))
    if not scrape.is_whole:
        raise PollError(
            "GET /metrics gave no request counters and start time. Is a proxy in between?"
        )
    began = poll.source.cursor.get("began", now.timestamp())
    # The count stops once it is of no more use, so that the cursor needn't be written again.
    scrapes = min(poll.source.cursor.get("scrapes", 0), SCRAPES_TO_MEET_ALL) + 1
    with storing_traffic(poll, TrafficSource.METRICS, began=began, scrapes=scrapes):
        store_scrape(poll.cluster, scrape, now, began=moment_at(began), scrapes=scrapes)


def collect_discovery(poll: Poll) -> None:
    """A resource's preferred version is the one that the control plane itself calls."""
    client = poll.client
    served, version = served_apis(poll), client.get("/version")
    emulated = minor_of(".".join(text_at(version, f"emulation{it}") for it in ("Major", "Minor")))
    found = {
        # An upgrade makes this reading wrong, so it says which release it is true of.
        "minor": str(emulated or minor_of(text_at(version, "gitVersion"))),
        "served": [str(api) for api in served],
        "preferred": [
            str(api)
            for api in served
            if client.find(api.group, api.resource).version == api.version
        ],
        "openshift": False,
    }
    with suppress(NotInstalled):
        found["openshift"] = bool(client.find("config.openshift.io", "clusterversions"))
    store = partial(put_fact, poll.cluster, Fact.Name.DISCOVERY, found, poll.started)
    poll.store_if_changed("discovery", found, lambda: store().stored)


def served_apis(poll: Poll) -> list[Api]:
    """Return the table's APIs that the cluster serves. Discovery isn't a call to them."""
    client = poll.client
    return [
        api
        for api in sorted(REMOVED_APIS)
        if api.version in client.groups.get(api.group, ())
        and any(it.plural == api.resource for it in client.served(api.group, api.version))
    ]
