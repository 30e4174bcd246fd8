"""This judges each cluster's next upgrade, and rolls up its answers for the lists."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial

from collectors.clusters.models import Cluster
from collectors.removals.readiness.coverage import CURRENT_FOR, FRESH_FOR
from collectors.removals.readiness.every_target import assess_every_target
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.readiness.problems import has_ended, problems_in
from collectors.removals.readiness.summary import summary_of
from collectors.removals.readiness.verdict import assess
from collectors.removals.store.evidence import evidence_of
from collectors.removals.store.rollups import prepare_rollups
from collectors.removals.usage import moment_at
from collectors.subjects.judgement import Judgement


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    pairs = zip(clusters, evidence_of(clusters), strict=True)
    return {cluster.pk: _judgement(cluster, evidence) for cluster, evidence in pairs}


def _judgement(cluster: Cluster, evidence: Evidence) -> Judgement:
    readiness, url = assess(evidence), f"/removals/clusters/{cluster.name}/"
    return Judgement(
        summary_of(readiness, url),
        list(problems_in(readiness, url)),
        sources=readiness.sources,
        valid_until=min(unaided_changes(evidence), default=None),
        can_close=partial(has_ended, readiness),
        store=prepare_rollups(cluster, readiness, assess_every_target(evidence)),
    )


def unaided_changes(evidence: Evidence) -> Iterator[datetime]:
    """Yield the times at which the answer for some target can change with no new data."""
    yield from (waiver.expires_at for waiver in evidence.waivers)
    if evidence.is_snapshot or evidence.is_blank:
        return
    # As the window slides, the counts of requests and the coverage shrink a little every hour.
    times = [evidence.now + timedelta(hours=1), evidence.trust(evidence.sources).changes_at]
    times += (it.span.end + age for it in evidence.watches for age in (CURRENT_FOR, FRESH_FOR))
    for activities in evidence.activities.values():
        times += (moment_at((it.last_hour + 1) * 3600) + evidence.look_back for it in activities)
    yield from (time for time in times if time and time > evidence.now)
