"""This answers /healthz, the one route that needs no login."""

from collections.abc import Callable

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


def healthz(get_response: Handler) -> Handler:
    """This is the first middleware, as a probe calls a pod's address, which isn't allowed."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/healthz":
            return get_response(request)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
        except Error:
            return HttpResponse("The database doesn't answer.\n", "text/plain", status=503)
        return HttpResponse("ok\n", "text/plain")

    return middleware
