"""These are the sample clusters, for which each subject generates its files."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from collectors.formats.decoding import Object


@dataclass(frozen=True)
class Sample:
    name: str
    version: str
    labels: dict[str, str]

    @property
    def is_openshift(self) -> bool:
        return self.version.startswith("4.")


# Most of the trouble is on PROD_EAST. PROD_WEST is its healthy twin, so there is a contrast.
PROD_EAST = Sample("sample-prod-east", "4.18.30", {"env": "prod", "region": "east"})
PROD_WEST = Sample("sample-prod-west", "4.18.30", {"env": "prod", "region": "west"})
HUB = Sample("sample-hub", "4.20.8", {"env": "prod", "role": "hub"})
STAGING = Sample("sample-staging", "1.35.4", {"env": "staging"})
# The hub is read first, so that the others are judged with its policies.
FLEET = (HUB, PROD_EAST, PROD_WEST, STAGING)

# A generator gets a cluster and its capture time. It returns file names, each with the objects or
# audit records to write in that file as JSON lines.
Generator = Callable[[Sample, datetime], dict[str, list[Object]]]


def stamp(time: datetime) -> str:
    """Return the time as Kubernetes writes it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")
