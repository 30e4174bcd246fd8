"""When a poll through a hub's proxy fails, this module tells whether the cluster is at fault.

The hub, its proxy or a rotated token could be the cause, and none of those may become a finding
on each of thousands of clusters. So the failure is the cluster's only once they are ruled out.
"""

import random
from collections.abc import Mapping

from django.db.models import F, Q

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
CLUSTERS_TRIED = 3


def failures_of(hub: Cluster) -> dict[int, str]:
    """Return the state of each cluster that failed with the token that it has now."""
    failing = Source.objects.filter(cluster__in=_proxied(hub), outcome__in=SHARED_FAILURES)
    is_recent = Q(last_attempt__gte=F("cluster__member__token_stored_at"))
    failing = failing.filter(is_recent | Q(cluster__member__is_at_fault=True))
    return dict(failing.values_list("cluster", "outcome").distinct())


def assign_blame(poll: Poll, failures: Mapping[int, str]) -> None:
    """Call this once the hub has answered. It raises if the proxy reaches no cluster."""
    members = Member.objects.of(poll.cluster)
    blamed = set(members.filter(is_at_fault=True).values_list("pk", flat=True))
    suspects = {pk for pk, state in failures.items() if state == State.UNREACHABLE} - blamed
    if suspects:
        _check_proxy(poll.cluster, suspects, failures)
    if changed := blamed.symmetric_difference(failures):
        with poll.commit(changes_data=False):
            mark_outdated(Cluster.objects.filter(pk__in=ids_in(changed)).only("pk"), "sources")
            members.filter(pk__in=ids_in(changed - blamed)).update(is_at_fault=True)
            members.filter(pk__in=ids_in(changed & blamed)).update(is_at_fault=False)


def _check_proxy(hub: Cluster, suspects: set[int], failures: Mapping[int, str]) -> None:
    """Try a few clusters that the hub calls available, and first those that were working."""
    available = list(_proxied(hub).filter(available=True).values_list("pk", flat=True))
    if suspects.isdisjoint(available):
        return
    random.shuffle(available)
    chosen = sorted(available, key=lambda pk: failures.get(pk) == State.UNREACHABLE)
    tried = Cluster.objects.filter(pk__in=chosen[:CLUSTERS_TRIED])
    reasons = []
    for cluster in tried:
        if not (reason := _why_unreachable(cluster)):
            return
        reasons.append(reason)
    names = listed([cluster.name for cluster in tried])
    raise PollError(f"It reaches none of the clusters that were tried: {names}. {reasons[0]}")


def _why_unreachable(cluster: Cluster) -> str:
    try:
        client_for(cluster).get("/version")
    except Unreachable as error:
        return str(error)
    except PollError:
        pass  # Even a refusal has come through the proxy.
    return ""


def _proxied(hub: Cluster) -> ClusterQuerySet:
    return Cluster.objects.filter(hub=hub, access=Cluster.Access.PROXY, paused=False)
