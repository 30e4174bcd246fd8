"""This finds the findings that a waiver covers, so that no message calls them resolved."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from collectors.findings.models import Finding
from collectors.removals.models import Waiver
from collectors.removals.readiness.problems import CALLER
from collectors.storage.bulk import ids_in
from collectors.upgrades.obstacles import identity_of


def waived_among(findings: Collection[Finding], now: datetime) -> set[int]:
    """Return the ids of those findings that a waiver covered when they closed, or else now."""
    waivable = [it for it in findings if it.subject == "upgrades" or it.check_name == CALLER]
    if not waivable:
        return set()
    waivers = defaultdict(list)
    for waiver in Waiver.objects.filter(cluster__in=ids_in({it.cluster_id for it in waivable})):
        waivers[waiver.cluster_id].append(waiver)
    return {
        finding.pk
        for finding in waivable
        for waiver in waivers[finding.cluster_id]
        if _held_at(waiver, finding.until or now) and _covers(waiver, finding)
    }


def _held_at(waiver: Waiver, time: datetime) -> bool:
    return (
        waiver.created_at <= time < min(waiver.expires_at, waiver.revoked_at or waiver.expires_at)
    )


def _covers(waiver: Waiver, finding: Finding) -> bool:
    if finding.check_name == CALLER:
        return (
            not waiver.finding and waiver.user == finding.key and waiver.api in ("", finding.name)
        )
    rule, _, key = finding.key.partition(" ")
    return waiver.finding == identity_of(rule, finding.kind, finding.namespace, finding.name, key)
