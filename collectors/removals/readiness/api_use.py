"""An `ApiUse` gathers the callers and writers of one deprecated API that is still in use."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from collectors.formats.releases import Minor
from collectors.removals.advice import Advice, advise
from collectors.removals.apis import Api
from collectors.removals.readiness.callers import Caller, Standing, judge_caller
from collectors.removals.readiness.evidence import Evidence, Writers
from collectors.removals.readiness.owners import Owner

_RANK = {standing: rank for rank, standing in enumerate(Standing)}


@dataclass(frozen=True)
class ApiUse:
    api: Api
    removed_in: Minor | None
    advice: Advice
    callers: list[Caller]
    writers: Writers

    @property
    def requests(self) -> int:
        return sum(caller.requests for caller in self.callers)

    @property
    def last_call(self) -> datetime | None:
        return max((caller.last_call for caller in self.callers), default=None)

    @property
    def standing(self) -> Standing:
        """Return its worst caller's standing. A Helm release blocks, but stored objects don't."""
        if self.writers.releases and self.removed_in:
            return Standing.BLOCKS
        return self.callers[0].standing if self.callers else Standing.HARMLESS

    @property
    def blocking(self) -> bool:
        return self.standing is Standing.BLOCKS

    @property
    def rank(self) -> int:
        return _RANK[self.standing]

    def callers_that(self, standing: Standing) -> list[Caller]:
        return [caller for caller in self.callers if caller.standing is standing]


def removed_apis_in_use(evidence: Evidence, target: Minor) -> list[ApiUse]:
    """Return the use of the APIs that an upgrade to the target takes away, worst first."""
    return apis_in_use(evidence, target, lambda api: evidence.goes_by(api, target))


def deprecated_apis_in_use(evidence: Evidence) -> list[ApiUse]:
    """Return the use of APIs that are deprecated with no date, such as old versions of a CRD."""

    def is_deprecated(api: Api) -> bool:
        return api in evidence.reported and evidence.removed_in(api) is None

    return apis_in_use(evidence, evidence.next_release, is_deprecated)


def apis_in_use(
    evidence: Evidence, target: Minor | None, wanted: Callable[[Api], bool]
) -> list[ApiUse]:
    in_use = []
    for api in filter(wanted, {*evidence.activities, *evidence.writers}):
        gone, writers = evidence.removed_in(api), evidence.writers.get(api, Writers())
        activities = evidence.activities.get(api, ())
        recent = [it for it in activities if it.last_hour >= evidence.first_hour]
        if recent or api in evidence.writers:
            callers = _in_order([judge_caller(evidence, activity, gone) for activity in recent])
            in_use.append(ApiUse(api, gone, _advice(evidence, api, target), callers, writers))
    return sorted(in_use, key=lambda use: (use.rank, use.removed_in or (), use.api))


def _advice(evidence: Evidence, api: Api, target: Minor | None) -> Advice:
    if api in evidence.crd_advice:
        return Advice(None, evidence.crd_advice[api])
    gone = evidence.removed_in(api) or Minor(1, 1)
    # With no version to go by, advise for the last release that has the API.
    current = evidence.version or Minor(gone.major, gone.minor - 1)
    return advise(api, current, target or gone, evidence.served, openshift=evidence.is_openshift)


def _in_order(callers: list[Caller]) -> list[Caller]:
    callers = [_while_awaiting_names(caller, callers) for caller in callers]
    return sorted(callers, key=lambda it: (_RANK[it.standing], -it.requests, it.activity.user))


def _while_awaiting_names(caller: Caller, callers: list[Caller]) -> Caller:
    """/metrics runs minutes ahead of APIRequestCount, so a busy caller is always briefly unnamed.

    Until the names arrive, those requests stand as the caller does that is known to be active.
    Otherwise its waiver would hold only between polls.
    """
    if not caller.activity.awaiting_names or caller.standing is not Standing.BLOCKS:
        return caller
    recently = caller.activity.last_call - timedelta(hours=1)
    active = [
        other.standing
        for other in callers
        if other.owner not in (None, Owner.HARMLESS) and other.activity.last_call >= recently
    ]
    if not active:
        return caller
    why = "newer than APIRequestCount's last report, which will name them"
    return caller._replace(standing=min(active, key=_RANK.__getitem__), why=why)
