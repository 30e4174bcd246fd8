"""Every source of traffic is reduced to `Usage`, which counts requests by the hour."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from collectors.removals.apis import Api

# This stands in for the user in a source's count of every request, whoever made it.
ANYONE = ""
# This stands in for the verb of watches that were open at a scrape, which no counter holds yet.
OPEN_WATCH = "open watch"
# These programs call every API. OpenShift's /metrics tells their requests apart by user agent.
CONTROL_PLANE = frozenset(
    {"kube-apiserver", "kube-controller-manager", "cluster-policy-controller"}
)
# This stands in for the agent in a count that leaves those requests out.
OTHER_AGENTS = "not the control plane"
# This is enough for any real name, and short enough for a unique index on PostgreSQL.
NAME_LENGTH = 200


class TrafficSource(StrEnum):
    """A source that sees requests."""

    REQUEST_COUNTS = "apirequestcounts"
    METRICS = "metrics"
    AUDIT = "audit"

    @property
    def label(self) -> str:
        return {"apirequestcounts": "APIRequestCount", "metrics": "/metrics"}.get(self, "audit log")


class Usage(NamedTuple):
    """Requests made between two times, in seconds since the epoch.

    Both times fall in one hour, except for /metrics, where they are two scrapes.
    """

    api: Api
    source: TrafficSource
    user: str
    agent: str
    verb: str
    first: int
    last: int
    requests: int


def hour_of(moment: datetime) -> int:
    """Return the number of whole hours since 1970."""
    return int(moment.timestamp()) // 3600


def moment_at(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def short_agent(user_agent: str) -> str:
    """Cut the agent at its first space, as APIRequestCount does, so that the sources agree."""
    return user_agent.partition(" ")[0][:NAME_LENGTH]
