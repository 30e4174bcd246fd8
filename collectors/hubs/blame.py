"""When a poll through a hub's proxy fails, this module tells whether the cluster is at fault.

The hub, its proxy or a rotated token could be the cause, and none of those may become a finding
on each of thousands of clusters. So the failure is the cluster's only if it fails once more, with
its newest token, while the proxy reaches another.
"""

import random
import time
from collections.abc import Collection, Iterator
from datetime import datetime

from django.db.models import Max, Q
from django.utils import timezone

from collectors.api.clients import client_for
from collectors.api.errors import PollError, Unreachable
from collectors.api.polling import Poll
from collectors.clusters.models import Cluster, ClusterQuerySet, Source, State
from collectors.findings.validity import mark_outdated
from collectors.formats.formatting import listed
from collectors.hubs.models import Member
from collectors.storage.bulk import ids_in

# These failures strike a whole cluster, and could have a cause outside it.
SHARED_FAILURES = (State.UNREACHABLE, State.UNAUTHORIZED)
# One poll of the hub tries this many failing clusters, and starts no try after this long.
MOST_TRIED, TRYING_SECONDS = 20, 30
# The proxy is at fault if it reaches none of this many.
PROXY_TESTS = 3


def assign_blame(poll: Poll) -> None:
    """Call this once the tokens are stored. It raises if the proxy reaches no cluster."""
    hub, members = poll.cluster, Member.objects.of(poll.cluster)
    failing = Source.objects.filter(cluster__in=_proxied(hub), outcome__in=SHARED_FAILURES)
    failed_at = dict(failing.values_list("cluster").annotate(Max("last_attempt")))
    noted = list(members.filter(Q(is_at_fault=True) | Q(answered_at__isnull=False)))
    recovered = {it.pk for it in noted if it.pk not in failed_at}
    suspects = failed_at.keys() - {it.pk for it in noted if it.is_at_fault}
    if not (suspects or recovered):
        return
    errors = dict(_try_some(suspects))
    if any(isinstance(error, Unreachable) for error in errors.values()):
        _check_proxy(hub, failed_at.keys())
    # A cluster may answer a small request, and still fail every poll.
    failed_again = {it.pk for it in noted if _is_before(it.answered_at, failed_at.get(it.pk))}
    blamed = {pk for pk, error in errors.items() if error or pk in failed_again}
    with poll.commit(changes_data=False):
        mark_outdated(
            Cluster.objects.filter(pk__in=ids_in(blamed | recovered)).only("pk"), "sources"
        )
        members.filter(pk__in=ids_in(recovered)).update(is_at_fault=False, answered_at=None)
        members.filter(pk__in=blamed).update(is_at_fault=True)
        members.filter(pk__in=errors.keys() - blamed).update(answered_at=timezone.now())
        # The others may only be waiting out their back-off, after an outage that is over.
        failing.filter(cluster__in=ids_in(suspects - blamed)).make_due()


def _is_before(answered_at: datetime | None, failed_at: datetime | None) -> bool:
    return answered_at is not None and failed_at is not None and answered_at < failed_at


def _try_some(ids: Collection[int]) -> Iterator[tuple[int, PollError | None]]:
    chosen = random.sample(sorted(ids), min(len(ids), MOST_TRIED))
    deadline = time.monotonic() + TRYING_SECONDS
    for cluster in Cluster.objects.filter(pk__in=chosen):
        if time.monotonic() < deadline:
            yield cluster.pk, _failure_of(cluster)


def _check_proxy(hub: Cluster, failing: Collection[int]) -> None:
    """Try a few clusters, and first those that were working."""
    ids = list(_proxied(hub).values_list("pk", flat=True))
    random.shuffle(ids)
    tried = Cluster.objects.filter(pk__in=sorted(ids, key=lambda pk: pk in failing)[:PROXY_TESTS])
    error = None
    for cluster in tried:
        if not isinstance(error := _failure_of(cluster), Unreachable):
            return  # Even a refusal has come through the proxy.
    names = listed([cluster.name for cluster in tried])
    raise PollError(f"It reaches none of the clusters that were tried: {names}. {error}")


def _failure_of(cluster: Cluster) -> PollError | None:
    try:
        client_for(cluster).get("/version")
    except PollError as error:
        return error if error.state in SHARED_FAILURES else None
    return None


def _proxied(hub: Cluster) -> ClusterQuerySet:
    """Leave out those that the hub calls unavailable, as they have a finding for that."""
    polled = Cluster.objects.filter(hub=hub, access=Cluster.Access.PROXY, paused=False)
    return polled.filter(member__condition__in=("", "True"))
