"""Every live cluster has one source of each kind. A kind says how often it is polled."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class SourceKind:
    """The intervals are in seconds, and bound the interval that is set on the cluster."""

    name: str
    title: str
    _: KW_ONLY
    min_interval: int = 0
    max_interval: int = 86_400
    # The cluster soon forgets this data, so it is polled first when workers are behind.
    urgent: bool = False
    # It is polled less often once its polls have long left `has_found_objects` false.
    rests_when_empty: bool = False
    # A cluster that is limited to some namespaces gives only part of this data.
    namespaced: bool = False
    # An older role may not cover this source, so a denial of it doesn't make `poll` exit with 1.
    may_be_denied: bool = False


# The subjects fill this as they register. It is in the order in which sources are shown.
SOURCE_KINDS: dict[str, SourceKind] = {}
