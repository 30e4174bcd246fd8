"""A check finds obstacles. Each comes from a rule, which has its result, its title and its fix."""

from dataclasses import KW_ONLY, dataclass
from enum import StrEnum

from collectors.formats.decoding import Object, text_at
from collectors.upgrades.route import Release

# A message from a cluster can be of any length.
MAX_MESSAGE = 2000


class Result(StrEnum):
    """The results are listed from worst to best. A check has the worst of its obstacles'."""

    BLOCK = "block"
    UNKNOWN = "unknown"
    WARN = "warn"
    WAIVED = "waived"
    PASS = "pass"
    NOT_APPLICABLE = "not_applicable"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {result: rank for rank, result in enumerate(Result)}


@dataclass(frozen=True)
class Rule:
    """The title may hold `{object}` and `{key}`. Equal titles are one fix across the fleet."""

    name: str
    result: Result
    title: str
    fix: str
    _: KW_ONLY
    # This is normal between upgrades or during one, so its finding has only the severity `info`.
    is_routine: bool = False
    # Another subject or check already reports this as a finding.
    is_reported_elsewhere: bool = False
    # This is false where the removals pages have their own way to waive it, or to end a doubt.
    is_waivable: bool = True
    # If one of these checks or rules blocks too, this probably repeats it, and is no separate fix.
    follows_from: tuple[str, ...] = ()

    def on(
        self, item: Object, message: str, hop: Release | None = None, key: str = "", url: str = ""
    ) -> "Obstacle":
        kind, namespace = text_at(item, "kind"), text_at(item, "metadata", "namespace")
        name = text_at(item, "metadata", "name")
        return Obstacle(self, kind, namespace, name, key, message[:MAX_MESSAGE], hop, url)


@dataclass(frozen=True)
class Obstacle:
    rule: Rule
    kind: str
    namespace: str
    name: str
    # This tells apart the obstacles that one rule finds on one object.
    key: str
    message: str
    # This is the first hop that it is in the way of. None stands for the route's first.
    hop: Release | None
    # This is the address of another page that has the evidence, if there is one.
    url: str

    @property
    def object(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def title(self) -> str:
        return self.rule.title.format(object=self.object, key=self.key)

    @property
    def identity(self) -> str:
        return identity_of(self.rule.name, self.kind, self.namespace, self.name, self.key)


def identity_of(rule: str, kind: str, namespace: str, name: str, key: str) -> str:
    """Return the text by which a waiver names an obstacle. It holds no wording and no count."""
    return f"{rule} {kind} {namespace}{'/' * bool(namespace)}{name} {key}".rstrip()


def named(kind: str, name: str, namespace: str = "") -> Object:
    """Return a stand-in for an object that isn't stored, to give to `Rule.on`."""
    return {"kind": kind, "metadata": {"name": name, "namespace": namespace}}
