"""A request that is refused before it reaches Django gets the same error page as any other."""

from http import HTTPStatus
from typing import Any

from waitress.task import ErrorTask
from waitress.utilities import Error

from dashboard.errors import failures
from dashboard.errors.failures import Failure
from dashboard.errors.responses import failure_response

_RETRY_SECONDS = 5


class Refusal(Error):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class RefusalTask(ErrorTask):
    """waitress runs this for each request that has an `error`."""

    request: Any

    def execute(self) -> None:
        failure = _failure_of(self.request)
        path = getattr(self.request, "path", "")  # a request that couldn't be parsed has none
        response = failure_response(failure, path, for_htmx="HX_REQUEST" in self.request.headers)
        if failure == failures.BUSY:
            response["Retry-After"] = _RETRY_SECONDS
        self.status = f"{failure.status} {HTTPStatus(failure.status).phrase}"
        self.response_headers = [*response.items(), ("Connection", "close")]
        self.close_on_finish = True
        self.content_length = len(response.content)
        self.write(response.content)


def _failure_of(request: Any) -> Failure:
    if isinstance(request.error, Refusal):
        return request.error.failure
    too_large = (
        failures.UPLOAD_TOO_LARGE if request.may_upload else failures.TOO_LARGE_FOR_ANONYMOUS
    )
    by_status = {413: too_large, 431: failures.HEADERS_TOO_LARGE, 500: failures.SERVER_ERROR}
    return by_status.get(request.error.code, failures.MALFORMED)
