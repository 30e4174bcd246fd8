"""Finding every route from the URLconf, and every kind of link to it from the pages."""

import html
import re
from collections import deque
from contextlib import suppress
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.urls import Resolver404, URLResolver, get_resolver, resolve

_LINK = re.compile(r'\s(?:href|action|hx-get|hx-post|data-[a-z-]+)="([/?][^"]*)"')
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


def body_of(response):
    return response.getvalue().decode()


def crawl(client, starts, clusters):
    """Follow links, outside the admin: one of each shape for each cluster that it names."""
    waiting, shapes, found = deque(starts), set(), {}
    while waiting:
        url = waiting.popleft()
        if (shape := _shape(url, clusters)) and shape not in shapes:
            shapes.add(shape)
            response = client.get(url)
            found[url] = response.status_code, response.get("Content-Type"), body_of(response)
            links = _LINK.findall(found[url][2])
            waiting += (urljoin(url, html.unescape(link)).partition("#")[0] for link in links)
    return found


def route_of(url):
    return resolve(urlsplit(url).path).route


def _shape(url, clusters):
    with suppress(Resolver404):
        if not url.startswith("/admin/"):
            query = dict(parse_qsl(urlsplit(url).query))
            # Filters combine without end. These choose another query or another format.
            kind = [query.get(name) for name in ("format", "view")]
            kind += [name in query for name in ("policy", "pool", "event", "user", "name", "group")]
            return route_of(url), *kind, *(name in url for name in clusters)
    return None
