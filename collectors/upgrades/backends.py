"""This finds the Services behind webhooks, and says whether each has a ready endpoint."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import NamedTuple

from collectors.formats.decoding import Object, dig, number_at, objects_at, text_at, texts_at
from collectors.formats.labels import labels_of
from collectors.objects.kinds import Kind
from collectors.objects.load import ObjectList
from collectors.upgrades.kinds import SERVICE, SLICE

SERVICE_LABEL = "kubernetes.io/service-name"
# A poll stores a Service with only this key and its name, if it looked for one and found none.
IS_MISSING = "isMissing"


class Backend(NamedTuple):
    namespace: str
    name: str
    port: int

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class State(Enum):
    """Each value ends the sentence "Its Service ..."."""

    READY = "has a ready endpoint"
    MISSING = "doesn't exist"
    NO_PORT = "has no port {port}"
    NOT_READY = "has no ready endpoint"
    EXTERNAL = "is an ExternalName"
    UNREAD = "and its EndpointSlices weren't read"

    @property
    def is_down(self) -> bool:
        return self in (State.MISSING, State.NO_PORT, State.NOT_READY)


def backend_of(client_config: object) -> Backend | None:
    """Return None for a webhook that is called at a URL."""
    service = dig(client_config, "service")
    namespace, name = text_at(service, "namespace"), text_at(service, "name")
    return Backend(namespace, name, number_at(service, "port") or 443) if name else None


def fail_closed(configurations: Iterable[Object]) -> Iterator[tuple[Object, Object]]:
    """Yield each webhook that refuses requests while it is down, after its configuration."""
    for configuration in configurations:
        for webhook in objects_at(configuration, "webhooks"):
            if webhook.get("failurePolicy") != "Ignore" and objects_at(webhook, "rules"):
                yield configuration, webhook


def conversion_backend(crd: Object) -> Backend | None:
    """Return the Service of a CRD's conversion webhook, if the API server has reason to call it."""
    conversion, versions = dig(crd, "spec", "conversion"), objects_at(crd, "spec", "versions")
    in_use = {text_at(it, "name") for it in versions if it.get("served") or it.get("storage")}
    in_use.update(texts_at(crd, "status", "storedVersions"))
    if dig(conversion, "strategy") != "Webhook" or len(in_use) < 2:
        return None
    return backend_of(dig(conversion, "webhook", "clientConfig"))


class Backends:
    """This picks an endpoint as the API server does: by the name of the Service's port."""

    def __init__(self, objects: Mapping[Kind, ObjectList]) -> None:
        services, slices = objects[SERVICE], objects[SLICE]
        self._services = {SERVICE.key_of(item): item for item in services.items}
        self._slices = defaultdict(list)
        for item in slices.items:
            self._slices[SLICE.key_of(item)[0], labels_of(item).get(SERVICE_LABEL)].append(item)
        self._has_all_slices = slices.is_polled or (slices.is_read and not slices.items)
        self._sliced_namespaces = {namespace for namespace, _ in self._slices}
        # Files may leave out whole namespaces, so they show a Service to be missing only if they
        # have others beside it, or a list with none at all.
        self._in_files = set() if services.is_polled else {key[0] for key in self._services}
        self._has_none = services.is_read and not services.is_polled and not services.items

    def state_of(self, backend: Backend) -> State:
        service = self._services.get(backend[:2])
        if service is None:
            is_missing = self._has_none or backend.namespace in self._in_files
            return State.MISSING if is_missing else State.UNREAD
        if service.get(IS_MISSING):
            return State.MISSING
        if dig(service, "spec", "type") == "ExternalName":
            return State.EXTERNAL
        ports = objects_at(service, "spec", "ports")
        names = {text_at(port, "name") for port in ports if port.get("port") == backend.port}
        if not names:
            return State.NO_PORT
        if not (self._has_all_slices or backend.namespace in self._sliced_namespaces):
            return State.UNREAD
        is_ready = any(_serves(item, names) for item in self._slices[backend[:2]])
        return State.READY if is_ready else State.NOT_READY


def _serves(endpoint_slice: Object, port_names: set[str]) -> bool:
    """An endpoint that doesn't say whether it is ready counts as ready."""
    ports, endpoints = (objects_at(endpoint_slice, key) for key in ("ports", "endpoints"))
    has_port = any(text_at(port, "name") in port_names for port in ports)
    return has_port and any(dig(it, "conditions", "ready") is not False for it in endpoints)
