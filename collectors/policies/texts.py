"""This module caches a batch's messages, so that each text is analysed and stored once."""

from collections.abc import Iterable

import msgspec

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.policies.messages.meaning import Fingerprint, fingerprint
from collectors.policies.models import Message
from collectors.policies.versions import FINGERPRINT_VERSION
from collectors.storage import bulk

_decode = msgspec.json.Decoder(Fingerprint).decode


class Texts:
    """This maps a text's digest to its fingerprint, once `load` has been called for it."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._digests: dict[str, int] = {}
        self._keys: dict[int, int] = {}
        self._fingerprints: dict[int, Fingerprint] = {}

    def digest_of(self, text: str) -> int:
        if text not in self._digests:
            self._digests[text] = digest(text)
        return self._digests[text]

    def key_of(self, text_digest: int) -> int:
        if text_digest not in self._keys:
            self._keys[text_digest] = digest(self.cluster.pk, text_digest)
        return self._keys[text_digest]

    def __getitem__(self, text_digest: int) -> Fingerprint:
        return self._fingerprints[text_digest]

    def load(self, digests: Iterable[int]) -> None:
        """Load these fingerprints. Make and store those that are new, or that other rules made."""
        wanted = set(digests) - self._fingerprints.keys()
        if not wanted:
            return
        stored = Message.objects.filter(pk__in=bulk.ids_in([self.key_of(it) for it in wanted]))
        for each, version, encoded in stored.values_list("digest", "rules_version", "fingerprint"):
            if version == FINGERPRINT_VERSION:
                self._fingerprints[each] = _decode(encoded)
        missing = wanted - self._fingerprints.keys()
        texts = {each: text for text, each in self._digests.items() if each in missing}
        if len(texts) < len(missing):
            outdated = stored.exclude(rules_version=FINGERPRINT_VERSION)
            texts.update(outdated.values_list("digest", "text"))
        bulk.save(Message, [self._analyse(each, text) for each, text in texts.items()])

    def _analyse(self, text_digest: int, text: str) -> Message:
        result = self._fingerprints[text_digest] = fingerprint(text)
        return Message(
            id=self.key_of(text_digest),
            cluster_id=self.cluster.pk,
            digest=text_digest,
            fingerprint=msgspec.json.encode(result).decode(),
            rules_version=FINGERPRINT_VERSION,
            text=text,
            **result.meaning._asdict(),
        )
