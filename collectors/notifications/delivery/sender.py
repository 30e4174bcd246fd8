"""This sends one message. The worker runs it as a process of its own, which it can end at any time.

A thread couldn't be stopped, so a receiver that answers a byte at a time would hold one for good.
The message comes on standard input, so that the URL is in no list of processes.
"""

import json
import logging
import subprocess
import sys
from typing import NamedTuple

from collectors.notifications.delivery.failures import TOO_SLOW, Failure, failure_in
from collectors.notifications.delivery.formats import as_markdown, shortened, without_markup
from collectors.notifications.delivery.services import CHAT, load, schemes_of

TIME_LIMIT, CONNECT_SECONDS, READ_SECONDS = 30.0, 10, 20
# Teams takes far more than the 1,000 characters that Apprise allows it.
_LONGEST_FOR_TEAMS = 20_000


class Envelope(NamedTuple):
    url: str
    title: str
    body: str
    level: str


def send_in_time(envelope: Envelope) -> Failure | None:
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps(envelope),
            capture_output=True,
            text=True,
            timeout=TIME_LIMIT,
            check=True,
        )
    except subprocess.TimeoutExpired:
        return TOO_SLOW
    except (subprocess.CalledProcessError, OSError):
        return Failure("The process that sends messages failed. Is the server short of memory?")
    failure = json.loads(done.stdout)
    return Failure(*failure) if failure else None


def send(envelope: Envelope) -> Failure | None:
    from apprise import Apprise, NotifyFormat

    try:
        service = load(envelope.url)
    except ValueError as error:
        return Failure(str(error))
    # The outbox does the retrying, and must hear of every failure.
    service.retry, service.optional = 0, False
    service.socket_connect_timeout, service.socket_read_timeout = CONNECT_SECONDS, READ_SECONDS
    title, body, schemes = envelope.title, envelope.body, schemes_of(service)
    is_markdown = service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.MARKDOWN
    if is_markdown or schemes & CHAT:
        title, body = without_markup(title), without_markup(body)
    longest = _LONGEST_FOR_TEAMS if "workflows" in schemes else service.body_maxlen
    # A service that has no titles gets the title as the body's first line, perhaps with markup.
    longest -= 0 if service.title_maxlen else len(title) + 16
    logging.getLogger("apprise").setLevel(logging.DEBUG)  # Only that level names the causes.
    result = Apprise(service).notify(
        shortened(as_markdown(body) if is_markdown else body, longest),
        title,
        envelope.level,
        body_format=NotifyFormat.MARKDOWN if is_markdown else NotifyFormat.TEXT,
        log_level=logging.DEBUG,
    )
    # The other entries quote the message, whose words could be taken for a cause.
    said = (it.message for it in result.logs() if it.level != "DEBUG" or _is_cause(it.message))
    return None if result else failure_in("\n".join(said))


def _is_cause(entry: str) -> bool:
    return "Exception" in entry.partition(":")[0]


if __name__ == "__main__":
    json.dump(send(Envelope(*json.load(sys.stdin))), sys.stdout)
