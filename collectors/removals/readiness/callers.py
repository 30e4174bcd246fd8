"""This module decides whether one caller of one API stands in the way of an upgrade."""

from collections.abc import Callable
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from collectors.formats.formatting import duration
from collectors.formats.releases import Minor
from collectors.removals.advice import successors_today
from collectors.removals.readiness.activity import UNNAMED, Activity
from collectors.removals.readiness.coverage import watched_since
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.readiness.owners import Owner, caller_name, owner_of

QUIET_AFTER_ACTIVE_HOURS = 5
QUIET_AFTER_SILENCE = timedelta(days=1)
QUIET_AFTER_GAPS = 3


class Standing(StrEnum):
    """How a caller affects an upgrade. The standings are listed from worst to best."""

    BLOCKS = "blocks"
    UNKNOWN = "unknown"
    WAIVED = "waived"
    QUIET = "quiet"
    HARMLESS = "harmless"


class Caller(NamedTuple):
    """`requests` are those within the look-back window. Unnamed traffic has no owner."""

    activity: Activity
    owner: Owner | None
    requests: int
    last_call: datetime
    standing: Standing
    why: str

    @property
    def user(self) -> str | None:
        return self.activity.user or None

    @property
    def name(self) -> str:
        return caller_name(self.activity.user)

    @property
    def filter(self) -> dict[str, str]:
        """Return the parameter that narrows an API's page to this caller."""
        return {"user": self.user} if self.user else {"unnamed": "true"}

    @property
    def needs_work(self) -> bool:
        return self.standing in (Standing.BLOCKS, Standing.UNKNOWN)


class _Case(NamedTuple):
    evidence: Evidence
    activity: Activity
    owner: Owner | None
    removed_in: Minor | None


def judge_caller(evidence: Evidence, activity: Activity, removed_in: Minor | None) -> Caller:
    owner = None if activity.user == UNNAMED else owner_of(activity.user, activity.agents)
    requests = activity.requests_since(evidence.first_hour)
    # APIRequestCount gives only the hour, which may not be over.
    last_call = min(activity.last_call, evidence.now)
    case = _Case(evidence, activity, owner, removed_in)
    for standing, rule in _RULES:
        if why := rule(case):
            return Caller(activity, owner, requests, last_call, standing, why)
    why = _how_often(case) if owner else "no source names them; an audit log would"
    return Caller(activity, owner, requests, last_call, Standing.BLOCKS, why)


def _how_often(case: _Case) -> str:
    gap = case.activity.usual_gap
    if case.activity.active_hours < QUIET_AFTER_ACTIVE_HOURS:
        return f"called in the last {duration(case.evidence.window)}"
    return f"called about every {'hour' if gap == 1 else duration(timedelta(hours=gap))}"


def _harmless(case: _Case) -> str | None:
    return "calls whatever the server offers" if case.owner is Owner.HARMLESS else None


def _not_removed(case: _Case) -> str | None:
    return None if case.removed_in else "no release is known to remove this API"


def _waived(case: _Case) -> str | None:
    if waiver := case.evidence.waiver_for(case.activity.user, case.activity.api):
        return f"waived by {waiver.author} until {waiver.expires_at:%Y-%m-%d}: {waiver.reason}"
    return None


def _quiet(case: _Case) -> str | None:
    """Unnamed traffic is never quiet: its rhythm may be that of several callers together."""
    activity = case.activity
    if case.owner is None or activity.active_hours < QUIET_AFTER_ACTIVE_HOURS:
        return None
    needed = max(QUIET_AFTER_SILENCE, timedelta(hours=QUIET_AFTER_GAPS * activity.longest_gap))
    if case.evidence.now - activity.last_call < needed:
        return None
    silence = watched_since(case.evidence, activity.api, activity.last_call)
    if silence < needed:
        return None
    return f"{_how_often(case)}; quiet for {duration(silence)}"


def _version_unknown(case: _Case) -> str | None:
    return None if case.evidence.version else "the cluster's version isn't known"


def _vendor_will_replace(case: _Case) -> str | None:
    """The upgrades on the way replace a platform component, but the next one can't."""
    upcoming, gone = case.evidence.next_release, case.removed_in
    if case.owner is Owner.PLATFORM and gone and upcoming and gone > upcoming:
        last_chance = case.evidence.name(Minor(gone.major, gone.minor - 1))
        return f"the vendor's to fix; check again at {last_chance}"
    return None


def _may_be_the_server_itself(case: _Case) -> str | None:
    evidence, api = case.evidence, case.activity.api
    if case.owner is not None or evidence.version is None:
        return None
    if evidence.preferred is not None:
        preferred = api in evidence.preferred
    else:
        preferred = not successors_today(
            api, evidence.version, None, openshift=evidence.is_openshift
        )
    why = "the server prefers this version, so they may be its own; an audit log would tell"
    return why if preferred else None


# The first rule that gives a reason decides. A caller that none excuses blocks.
_RULES: list[tuple[Standing, Callable[[_Case], str | None]]] = [
    (Standing.HARMLESS, _harmless),
    (Standing.HARMLESS, _not_removed),
    (Standing.QUIET, _quiet),
    (Standing.WAIVED, _waived),
    (Standing.UNKNOWN, _version_unknown),
    (Standing.UNKNOWN, _vendor_will_replace),
    (Standing.UNKNOWN, _may_be_the_server_itself),
]
