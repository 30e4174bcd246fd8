"""The routes under /api/v1/waivers list, make and revoke waivers, of callers and of findings."""

from django.db.models import Q
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Status
from ninja.errors import HttpError
from pydantic import Field

from collectors.clusters.models import Cluster
from collectors.removals.models import Waiver, in_force
from dashboard.removals.waiver_form import DUPLICATE, WaiverTerms, already_waived
from dashboard.removals.waiving import revoke_waiver, waive_caller, waivers_on
from dashboard.upgrades.api.waiver_items import MadeWaiver, NewWaiver, StoredWaiver, WaiverState
from dashboard.upgrades.params import DestinationParams
from dashboard.upgrades.waiving import waivable_item, waive_finding
from dashboard.web.bodies import Refusal, bad_fields, messages_of
from dashboard.web.cluster_filter import ClusterParams
from dashboard.web.paging import ListParams, Page, rows_after

BODY = "body", "waiver"
NO_SUCH_FINDING = "The checklist for this target has no such finding that can be waived."

router = Router(tags=["waivers"])


class WaiverParams(ClusterParams, ListParams):
    state: list[WaiverState] = Field([], description="By default, all of them.")

    def in_state(self) -> Q:
        revoked = Q(revoked_at__isnull=False)
        tests = {"in_force": in_force(), "revoked": revoked, "expired": ~in_force() & ~revoked}
        return Q(*(tests[state] for state in self.state), _connector=Q.OR)


@router.get("", response=Page[StoredWaiver])
def list_waivers(request: HttpRequest, params: Query[WaiverParams]) -> Page[StoredWaiver]:
    """List the waivers, oldest first. Those that expired or were revoked stay on record."""
    waivers = waivers_on(params.clusters(request.user)).filter(params.in_state())
    page, cursor = rows_after(waivers, params, {"pk": int})
    return Page(items=list(map(StoredWaiver.of, page)), next=cursor)


@router.post("", response={201: MadeWaiver, 409: Refusal})
def make_waiver(request: HttpRequest, waiver: NewWaiver) -> Status[MadeWaiver]:
    """Waive a caller, or a finding of the checklist. What is waived already gives a 409."""
    _check_kind(waiver)
    cluster = Cluster.objects.visible_to(request.user).filter(name=waiver.cluster).first()
    if cluster is None:
        raise bad_fields(BODY, cluster="There is no such cluster.")
    waive = _of_caller if waiver.finding is None else _of_finding
    made, *also = map(StoredWaiver.of, waive(cluster, waiver, request.user.get_username()))
    return Status(201, MadeWaiver(**made.model_dump(), also=also))


@router.post("/{int:id}/revoke", response=StoredWaiver)
def revoke(request: HttpRequest, id: int) -> StoredWaiver:
    """Revoke a waiver. One that has ended already is left as it is, so this is safe to repeat."""
    waiver = get_object_or_404(waivers_on(Cluster.objects.visible_to(request.user)), pk=id)
    revoke_waiver(waiver, request.user.get_username())
    return StoredWaiver.of(waiver)


def _check_kind(asked: NewWaiver) -> None:
    if (asked.user is None) == (asked.finding is None):
        raise bad_fields(BODY, user="Give either `user` or `finding`.")
    other, its_fields = ("finding", ["target"])
    if asked.finding is not None:
        other, its_fields = "user", ["api", "unnamed_too"]
    if stray := [name for name in its_fields if getattr(asked, name)]:
        raise bad_fields(BODY, **dict.fromkeys(stray, f"This goes only with `{other}`."))


def _of_caller(cluster: Cluster, asked: NewWaiver, author: str) -> list[Waiver]:
    form, made = waive_caller(cluster, asked.model_dump(), author)
    if form.has_error("user", DUPLICATE):
        raise HttpError(409, messages_of(form)["user"])
    if not made:
        raise bad_fields(BODY, **messages_of(form))
    return made


def _of_finding(cluster: Cluster, asked: NewWaiver, author: str) -> list[Waiver]:
    form, destination = WaiverTerms(asked.model_dump()), DestinationParams(target=asked.target)
    if not form.is_valid():
        raise bad_fields(BODY, **messages_of(form))
    item = waivable_item(cluster, destination.destination, asked.finding or "")
    if item is None:
        raise bad_fields(BODY, finding=NO_SUCH_FINDING)
    waiver, is_new = waive_finding(cluster, item.obstacle, form, author)
    if not is_new:
        raise HttpError(409, already_waived(waiver.author, waiver.expires_at))
    return [waiver]
