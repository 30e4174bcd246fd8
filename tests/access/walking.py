"""Finding every route from the URLconf, and every kind of link to it from the pages."""

import html
import re
from collections import deque
from contextlib import suppress
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.urls import Resolver404, URLResolver, get_resolver, resolve

from collectors.events.models import Event
from collectors.files.models import Upload
from collectors.policies.models import ComplianceEvent
from collectors.samples.fleet import PROD_EAST

OPEN = {"login/", "login/sso/", "login/sso/callback/", "admin/login/"}
_LINK = re.compile(r'\s(?:href|action|hx-get|hx-post|data-[a-z-]+)="([/?][^"]*)"')
_ID = re.compile(r"/\d+/|(event|template)=\d")
_ARGUMENT = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route


def path_for(route, **arguments):
    """An argument that isn't given is 1, which suits every converter."""
    arguments = {"app_label": "auth", **arguments}
    filled = _ARGUMENT.sub(lambda it: str(arguments.get(it[1] or it[2], 1)), route)
    return "/" + filled.removesuffix("$")


def starts():
    """Yield addresses from which a crawl of the sample fleet reaches every route."""
    # Not every policy has two events to compare, and a crawl opens only a few policies.
    events = ComplianceEvent.objects.order_by("pk")
    yield f"/policies/compare/?event={events.first().pk}&event={events.last().pk}"
    yield from _api_starts(events.select_related("template").first().template)
    for route in routes():
        yield path_for(route, name=PROD_EAST.name)
        if "<" not in route and route not in OPEN:
            yield f"{path_for(route)}?cluster={PROD_EAST.name}"


def _api_starts(template):
    """The API has no links to follow, so these give its routes what they need to be asked."""
    yield f"/api/v1/policies/history?policy={template.policy}"
    yield f"/api/v1/uploads/{Upload.objects.get(cluster__name=PROD_EAST.name).pk}"
    elsewhere = Event.objects.exclude(cluster__name=PROD_EAST.name).values("pattern")
    digest = Event.objects.exclude(pattern__in=elsewhere).earliest("pk").pattern.digest
    for route in "events", "events/patterns", "events/histogram":
        yield f"/api/v1/{route}?group={digest}"


def body_of(response):
    return response.getvalue().decode()


def crawl(client, starts, clusters):
    """Follow links, outside the admin: one of each shape for each cluster, and for none."""
    waiting, shapes, found = deque((url, "") for url in starts), set(), {}
    while waiting:
        url, origin = waiting.popleft()
        # A link by id names no cluster, but the page that it is on may.
        about = [name for name in clusters if name in url + (origin if _ID.search(url) else "")]
        if url not in found and (shape := _shape(url)) and (shape, *about) not in shapes:
            response = client.get(url)
            found[url] = response.status_code, response.get("Content-Type"), body_of(response)
            if response.status_code != 404:
                shapes.add((shape, *about))
            for link in _LINK.findall(found[url][2]):
                waiting.append((urljoin(url, html.unescape(link)).partition("#")[0], url))
    return found


def route_of(url):
    return resolve(urlsplit(url).path).route


def _shape(url):
    with suppress(Resolver404):
        if not url.startswith("/admin/"):
            query = dict(parse_qsl(urlsplit(url).query))
            # Filters combine without end. These choose another query or another format.
            kind = [query.get(name) for name in ("format", "view")]
            kind += [name in query for name in ("policy", "pool", "event", "user", "name", "group")]
            return route_of(url), *kind
    return None
