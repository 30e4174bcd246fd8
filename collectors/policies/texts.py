"""The messages of one batch: each distinct text is analysed and stored once."""

from collections.abc import Iterable

import msgspec

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.policies.messages.meaning import Fingerprint, fingerprint
from collectors.policies.models import Message
from collectors.storage import bulk

_decode = msgspec.json.Decoder(Fingerprint).decode


class Texts:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._digests: dict[str, int] = {}
        self._fingerprints: dict[int, Fingerprint] = {}

    def digest_of(self, text: str) -> int:
        if text not in self._digests:
            self._digests[text] = digest(text)
        return self._digests[text]

    def key_of(self, text_digest: int) -> int:
        return digest(self.cluster.pk, text_digest)

    def __getitem__(self, text_digest: int) -> Fingerprint:
        return self._fingerprints[text_digest]

    def keep(self, digests: Iterable[int]) -> None:
        """Have a fingerprint for each of these, and store the texts that are new."""
        wanted = set(digests) - self._fingerprints.keys()
        for keys in bulk.chunks([self.key_of(each) for each in wanted]):
            stored = Message.objects.filter(pk__in=keys).values_list("digest", "fingerprint")
            self._fingerprints.update((each, _decode(encoded)) for each, encoded in stored)
        new = []
        for text, each in self._digests.items():
            if each in wanted and each not in self._fingerprints:
                said = self._fingerprints[each] = fingerprint(text)
                encoded = msgspec.json.encode(said).decode()
                new.append(
                    Message(
                        id=self.key_of(each),
                        cluster_id=self.cluster.pk,
                        digest=each,
                        fingerprint=encoded,
                        text=text,
                        **said.meaning._asdict(),
                    )
                )
        bulk.save(Message, new)
