"""Whatever a poll or a connection test raises is turned here into a state and a message."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import OperationalError

from collectors.api.errors import PollError
from collectors.clusters.models import ConnectionTest, Source, State
from collectors.jobs.job import LeaseLost

log = logging.getLogger(__name__)


@dataclass
class Outcome:
    state: State = State.OK
    message: str = ""
    retry_after: float = 0


@contextmanager
def outcome_of(job: Source | ConnectionTest) -> Iterator[Outcome]:
    """Catch the block's failure, and describe it in the outcome that is yielded."""
    outcome = Outcome()
    try:
        yield outcome
    except LeaseLost:
        raise
    except PollError as error:
        outcome.state, outcome.message = error.state, str(error)
        outcome.retry_after = error.retry_after
    except OperationalError as error:
        outcome.state, outcome.message = State.ERROR, f"Watchkeeper's own database failed: {error}"
    except Exception as error:
        log.exception("%s: failed unexpectedly", job)
        outcome.state = State.ERROR
        outcome.message = f"Watchkeeper failed with {type(error).__name__}. Its log has the detail."
