"""This says when support ends for the release that a cluster runs."""

from django.utils import timezone

from collectors.formats.releases import minor_of
from collectors.health.parts import Parts
from collectors.objects.kinds import NODE
from collectors.subjects.summary import Summary, Tone
from collectors.upgrades.facts import product_of
from collectors.upgrades.tables.support import Phase, phase_of, support_for

_WORDS = {
    Phase.UNLISTED: (Tone.UNKNOWN, "Its end of support isn't known"),
    Phase.SUPPORTED: (Tone.OK, "Supported until {}"),
    Phase.ENDING: (Tone.WARN, "Supported until {}"),
    Phase.ENDED: (Tone.WARN, "Support ended {}"),
    Phase.OLDER_THAN_THE_TABLE: (Tone.WARN, "Out of support"),
}


def support_summary(parts: Parts) -> Summary | None:
    cluster, today = parts.cluster, timezone.now().date()
    if not (minor := minor_of(cluster.openshift_version) or cluster.minor):
        return None
    product = product_of(cluster, parts.items(NODE), bool(cluster.openshift_version))
    support, (tone, text) = support_for(product, minor), _WORDS[phase_of(product, minor, today)]
    extended = support.extended_end
    detail = f"Extended support until {extended}" if extended and extended >= today else ""
    return Summary(tone, text.format(support.standard_end), detail=detail)
