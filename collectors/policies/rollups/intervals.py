"""This stores the periods that each policy template spent in each state, Unknown included."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from collectors.fields import to_micros
from collectors.policies.blind_spots import Outages
from collectors.policies.models import Span, StateInterval
from collectors.policies.rollups.counting import TemplateFacts
from collectors.policies.timeline import Stretch, timeline
from collectors.policies.tracker import UNSEEN
from collectors.policies.window import not_ended_before
from collectors.storage import bulk

_FOREVER = datetime(9999, 1, 1, tzinfo=UTC)


def rebuild_intervals(
    templates: Sequence[TemplateFacts], outages: Outages, since: datetime
) -> None:
    """Replace the intervals from `since` on. One that began earlier keeps its start."""
    ids = bulk.ids_in([template.pk for template in templates])
    stored = StateInterval.objects.filter(not_ended_before(since), template__in=ids)
    begun = stored.values_list("template", "start", "state")
    earlier = {pk: Stretch(start, since, state) for pk, start, state in begun if start < since}
    spans = defaultdict(list)
    found = Span.objects.filter(not_ended_before(since), template__in=ids)
    for pk, start, end, kind in found.values_list("template", "start", "end", "kind"):
        spans[pk].append(Stretch(start, end, kind))
    rows = []
    for template in templates:
        blind = [span for span in spans[template.pk] if span.state in UNSEEN]
        blind += outages.of(template.cluster_id, template.managed_cluster)
        states = [span for span in spans[template.pk] if span.state not in UNSEEN]
        stretches = timeline(states, blind, since, template.seen_at if template.gone else _FOREVER)
        if head := earlier.get(template.pk):
            stretches = timeline([head, *stretches], [], head.start, _FOREVER)
        for start, end, state in stretches:
            times = to_micros(start), to_micros(end) if end and end < _FOREVER else None
            rows.append((template.cluster_id, template.pk, state, *times))
    stored.delete()
    columns = "cluster_id", "template_id", "state", "start", "end"
    bulk.insert(StateInterval._meta.db_table, columns, rows)
