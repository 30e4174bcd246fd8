"""This makes the clients for a visit's polls. The slow Kubernetes library is imported late."""

from typing import TYPE_CHECKING

from django.conf import settings

from collectors.api.once import Once
from collectors.api.turns import waiting
from collectors.clusters.models import Cluster

if TYPE_CHECKING:
    from collectors.api.client import Client
    from collectors.api.session import Session


class Clients:
    """This gives each of several polls a client. They share one session, opened on first use."""

    def __init__(self, cluster: Cluster, polls: int = 1) -> None:
        self.cluster, self.polls = cluster, polls
        self._once = Once()
        self._session: Session | None = None

    def new(self) -> "Client":
        from collectors.api.client import Client

        session = self._once.get("session", self._open)
        if self.polls > 1:
            session.check_answers()  # A cluster that is down then costs one request, and not many.
        return Client(session, settings.POLL_SECONDS)

    def close(self, *, keeps_sockets: bool) -> None:
        if self._session and keeps_sockets:
            self._session.connection.keep_sockets()
        elif self._session:
            self._session.connection.drop_sockets()

    def _open(self) -> "Session":
        from collectors.api.connection import connection_to
        from collectors.api.session import Session

        with waiting():  # An exec plugin may take long.
            self._session = Session(connection_to(self.cluster))
        return self._session


def client_for(cluster: Cluster) -> "Client":
    """Return a client for a few requests that are no part of a visit."""
    return Clients(cluster).new()
