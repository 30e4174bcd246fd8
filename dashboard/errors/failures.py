"""This table has the status, the title and the advice for each way that a request can fail."""

from typing import NamedTuple

from django.conf import settings

from collectors.files.limits import GIB, MAX_UPLOAD


class Failure(NamedTuple):
    status: int
    title: str
    advice: str


MALFORMED = Failure(400, "Bad request", "The request couldn't be read. Go back, and try again.")
UNKNOWN_HOST = Failure(
    400,
    "Unknown host name",
    "Watchkeeper doesn't answer to this name. An admin can set it as WATCHKEEPER_URL, or add it to "
    "WATCHKEEPER_ALLOWED_HOSTS.",
)
TOO_MANY_FILES = Failure(
    400,
    "Too many files",
    f"An upload takes up to {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files, so none was kept. Pack "
    "them in an archive, and upload that.",
)
TOO_MANY_FIELDS = Failure(
    400,
    "Too many values",
    f"A form or an address takes up to {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} values. Go back, "
    "and choose fewer.",
)
NOT_ALLOWED = Failure(
    403, "Not allowed", "Your account may not do that. An admin can give you the right."
)
OUTDATED_FORM = Failure(
    403,
    "That page was out of date",
    "Nothing was changed. This happens after signing in from another tab, or if cookies are "
    "blocked. Reload the page that you came from, and try again.",
)
FOREIGN_FORM = Failure(
    403,
    "That form came from another address",
    "Nothing was changed. If Watchkeeper is behind a proxy, an admin must set WATCHKEEPER_URL to "
    "the address that people open.",
)
NOT_FOUND = Failure(404, "Not found", "There is no such page or cluster.")
WRONG_METHOD = Failure(
    405,
    "Method not allowed",
    "This address doesn't take that kind of request, and nothing was changed. If a button led "
    "here, go back and press it again.",
)
TOO_MUCH_TEXT = Failure(
    413,
    "Too much text",
    f"A form takes up to {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20:g} MiB of text. Go back, "
    "and send less.",
)
UPLOAD_TOO_LARGE = Failure(
    413,
    "Too large",
    f"An upload takes up to {MAX_UPLOAD // GIB} GiB. Use watchkeeper ingest on the server.",
)
TOO_LARGE_FOR_ANONYMOUS = Failure(
    413,
    "Sign in first",
    "Only someone who is signed in may send this much. In the API, use a token that may write.",
)
HEADERS_TOO_LARGE = Failure(
    431, "Too long", "The address or the cookies are too long. Choose fewer filters."
)
SERVER_ERROR = Failure(
    500,
    "Something went wrong",
    "Watchkeeper failed to answer. Try again. If it still fails, the server's log has the cause.",
)
BUSY = Failure(
    503, "Too busy", "Watchkeeper has too many requests of this kind. Try again in a moment."
)
