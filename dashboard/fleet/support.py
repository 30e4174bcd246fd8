"""This says when support ends for the release that a cluster runs."""

from django.utils import timezone

from collectors.formats.releases import minor_of
from collectors.health.parts import Parts
from collectors.objects.kinds import NODE
from collectors.subjects.summary import Summary, Tone
from collectors.upgrades.checks.support import WARN_AHEAD
from collectors.upgrades.facts import product_of
from collectors.upgrades.tables.support import SUPPORT


def support_summary(parts: Parts) -> Summary | None:
    cluster, today = parts.cluster, timezone.now().date()
    if not (minor := minor_of(cluster.openshift_version) or cluster.minor):
        return None
    table = SUPPORT[product_of(cluster, parts.items(NODE), bool(cluster.openshift_version))]
    if minor < min(table):
        return Summary(Tone.WARN, "Out of support")
    if not (support := table.get(minor)) or not (end := support.standard_end):
        return Summary(Tone.UNKNOWN, "Its end of support isn't known")
    extended = support.extended_end
    detail = f"Extended support until {extended}" if extended and extended >= today else ""
    if end < today:
        return Summary(Tone.WARN, f"Support ended {end}", detail=detail)
    tone = Tone.WARN if end - WARN_AHEAD <= today else Tone.OK
    return Summary(tone, f"Supported until {end}", detail=detail)
