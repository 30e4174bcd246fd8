"""This wraps each policy source's poll, to record its downtime for the auditor's report.

It also has policies listed again if an earlier release stored them without controls or contents.
"""

from dataclasses import replace

from collectors.api.polling import DIGESTS, Collector, Poll
from collectors.policies.models import Downtime, Template
from collectors.policies.records import SOURCE_OF

_ORIGIN_OF = {source: origin for origin, source in SOURCE_OF.items()}


def audited(collector: Collector) -> Collector:
    def collect(poll: Poll) -> None:
        source, last_read = poll.source, poll.source.last_success
        was_out = source.was_out_since(last_read)
        _list_again_if_unclassified(poll)
        collector.collect(poll)
        if last_read and was_out:
            with poll.commit(changes_data=False):
                Downtime.objects.create(
                    cluster=poll.cluster, source=source.name, start=last_read, end=poll.started
                )

    return replace(collector, collect=collect)


def _list_again_if_unclassified(poll: Poll) -> None:
    """A watch gives only what changes, so a quiet policy would never gain controls or contents."""
    cursor = poll.source.cursor
    if poll.is_routine and DIGESTS in cursor:
        return  # The last poll went well, and was not made by a release that didn't classify.
    if cursor and (origin := _ORIGIN_OF.get(poll.source.name)):
        lacking = Template.objects.filter(cluster=poll.cluster, is_classified=False)
        if lacking.filter(origin=origin, gone=False).exists():
            poll.list_again()
