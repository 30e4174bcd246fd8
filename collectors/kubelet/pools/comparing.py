"""This compares a pool's settings before and after a change, and from cluster to cluster."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import msgspec

from collectors.formats.releases import Minor
from collectors.kubelet.config.settings import Origin, Settings, default_settings


class ChangedField(NamedTuple):
    name: str
    before: str
    after: str


def changed_fields(before: Settings, after: Settings) -> Iterator[ChangedField]:
    for name in sorted({*before.chosen_names, *after.chosen_names}):
        old, new = _as_written(before, name), _as_written(after, name)
        if old != new:
            yield ChangedField(name, old, new)


def _as_written(settings: Settings, name: str) -> str:
    """Writing out a default changes the file on the nodes, and that alone reboots them."""
    setting = settings.by_name.get(name)
    return settings.text(name) + " (default)" * bool(setting and setting.origin is Origin.DEFAULT)


class PoolSettings(msgspec.Struct, frozen=True):
    """These are a pool's settings as text, in a form that is small enough to store for each."""

    release: Minor
    # These are the fields that a config sets. Pools are compared in no others, since templates
    # differ from release to release, and that is no drift.
    chosen: list[str]
    # This leaves out the kubelet's defaults, which follow from the release.
    texts: dict[str, str]

    @classmethod
    def of(cls, settings: Settings) -> Self:
        names = (name for name, it in settings.by_name.items() if it.origin is not Origin.DEFAULT)
        texts = {name: settings.text(name) for name in names}
        return cls(settings.release, settings.chosen_names, texts)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return msgspec.json.decode(text, type=cls)

    def as_json(self) -> str:
        return msgspec.json.encode(self, order="sorted").decode()

    def text(self, name: str) -> str:
        return self.texts.get(name) or default_settings(self.release).text(name)
