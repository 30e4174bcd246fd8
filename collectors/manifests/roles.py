"""A file's role says what the other files of its repository do with it."""

from enum import Enum, auto


class Role(Enum):
    # Nothing at hand lists it, so its objects are applied as they stand.
    WHOLE = auto()
    # A kustomization lists it as a resource, and changes nothing that the rules read.
    RESOURCE = auto()
    # It is a resource too, but an overlay may complete its objects.
    PARTIAL = auto()
    # A generator puts it into a ConfigMap. It may be partial, or no manifest at all.
    IN_CONFIG_MAP = auto()
    # A generator puts it into a Policy. It may be partial, and the Policy fills in its templates.
    IN_POLICY = auto()
    PATCH = auto()
    UNLISTED_PATCH = auto()
    CHART_TEMPLATE = auto()
    # It is elsewhere in a chart, where it may be a plain manifest, or text that a template renders.
    IN_CHART = auto()
    # It is read only for faults and comments: a kustomization, a source of one that was built, or
    # the objects that a policy forbids.
    NOT_APPLIED = auto()

    @property
    def is_judged(self) -> bool:
        return self not in (Role.PATCH, Role.UNLISTED_PATCH, Role.NOT_APPLIED)

    @property
    def may_be_partial(self) -> bool:
        return self in (Role.PARTIAL, Role.IN_CONFIG_MAP, Role.IN_POLICY)

    @property
    def is_listed(self) -> bool:
        """Say whether another file needs this one to be sound, whatever it looks like."""
        return self in (Role.RESOURCE, Role.PARTIAL, Role.PATCH, Role.NOT_APPLIED)
