from collections.abc import Sequence

from collectors.clusters.models import Cluster
from collectors.formats.formatting import counted
from collectors.removals.readiness.callers import Standing
from collectors.removals.readiness.rules import Verdict
from collectors.removals.readiness.verdict import Readiness, assess
from collectors.removals.store.evidence import evidence_of
from collectors.subjects.judgement import Judgement
from collectors.subjects.summary import Summary, Tone

TONES: dict[str, Tone] = {
    Verdict.BLOCKED: Tone.BAD,
    Verdict.READY: Tone.OK,
    Standing.BLOCKS: Tone.BAD,
    Standing.UNKNOWN: Tone.UNKNOWN,  # the same word as the verdict
    Standing.WAIVED: Tone.WARN,
    Standing.QUIET: Tone.OK,
    Standing.HARMLESS: Tone.NONE,
}


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    return {pk: Judgement(summary) for pk, summary in _summaries(clusters).items()}


def _summaries(clusters: Sequence[Cluster]) -> dict[int, Summary]:
    pairs = zip(clusters, evidence_of(clusters), strict=True)
    return {cluster.pk: summary_of(cluster, assess(evidence)) for cluster, evidence in pairs}


def summary_of(cluster: Cluster, readiness: Readiness) -> Summary:
    url, text = f"/removals/clusters/{cluster.name}/", readiness.verdict.capitalize()
    if readiness.target:
        text += f" for {readiness.target_name}"
    if readiness.target != readiness.evidence.next_release:
        url += f"?target={readiness.target}"
    blocking = len(readiness.blocking)
    detail = f"{counted(blocking, 'API')} in use" if blocking else readiness.reasons[0].gist
    return Summary(TONES[readiness.verdict], text, url, detail, weight=blocking)
