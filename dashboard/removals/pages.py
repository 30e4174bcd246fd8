"""All the removals pages share the handling of bad parameters and the menu of targets."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from collectors.formats.releases import Minor, openshifts_with
from collectors.removals.advice import release_name
from dashboard.removals.params import TargetParams
from dashboard.web.pages import render_page
from dashboard.web.params import BadParameters

Content = dict[str, Any] | HttpResponseBase

RELEASES_OFFERED = 6


def page(template: str) -> Callable[[Callable[..., Content]], Callable[..., HttpResponseBase]]:
    """Decorate a view that returns a download or a context, or raises `BadParameters`."""

    def decorate(view: Callable[..., Content]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def respond(request: HttpRequest, **path: str) -> HttpResponseBase:
            try:
                content = view(request, **path)
            except BadParameters as error:
                content = {"errors": error.messages}
            return render_page(request, template, content) if isinstance(content, dict) else content

        return respond

    return decorate


def target_menu(params: TargetParams, running: Iterable[tuple[int, bool]]) -> dict[str, str]:
    """Return each option's label by its value.

    `running` has each Kubernetes minor that the clusters serve, and whether that is on OpenShift.
    """
    names: dict[Minor, set[str]] = defaultdict(set)
    for minor, is_openshift in running:
        for ahead in range(1, RELEASES_OFFERED + 1) if minor else ():
            release = Minor(1, minor + ahead)
            names[release] |= {str(release), release_name(release, openshift=is_openshift)}
    menu = {}
    for release, spellings in sorted(names.items()):
        value = params.target if params.target and params.target in spellings else str(release)
        menu[value] = " / ".join(sorted(spellings))
        if len(spellings) > 1:
            menu.update((str(it), f"{release} / {it}") for it in openshifts_with(release)[1:])
    if params.target:
        menu.setdefault(params.target, params.target)
    return menu
