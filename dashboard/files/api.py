"""The routes under /api/v1/uploads take files for a worker to read, and tell how that went."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import File, Form, Query, Router, Status, UploadedFile
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from collectors.files.models import Upload
from dashboard.files.forms import UploadForm, not_kept
from dashboard.files.queries import uploads_of
from dashboard.web.bodies import Refusal, bad_fields, messages_of
from dashboard.web.paging import ListParams, Page, rows_after
from dashboard.web.params import BadParameters, Params

UploadState = Literal["waiting", "reading", "read", "read_in_part", "refused"]
router = Router(tags=["uploads"])


class NewUpload(Params):
    cluster: str = Field(description="A new name creates a snapshot.")
    version: str = Field("", description="Such as 1.26 or 4.13, if the files don't say.")
    at: str = Field("", description="When the files were captured, if they don't say.")
    groups: list[str] = Field([], description="The only groups that may see a new snapshot.")


class KindItem(BaseModel):
    kind: str
    stored: int
    known: int = Field(description="Those that were there already.")


class UploadItem(BaseModel):
    id: int
    cluster: str
    files: list[str]
    state: UploadState
    sent_at: datetime
    finished_at: datetime | None
    kinds: list[KindItem]
    errors: list[str] = Field(description="Why it was refused, or what couldn't be read.")
    warnings: list[str]
    skipped: list[str]


@router.get("", response=Page[UploadItem])
def list_uploads(request: HttpRequest, params: Query[ListParams]) -> Page[UploadItem]:
    """List your own uploads of the last week, oldest first."""
    uploads = uploads_of(request.user).filter(is_sample=False)
    page, cursor = rows_after(uploads, params, {"pk": int})
    return Page(items=list(map(_item, page)), next=cursor)


@router.post("", response={202: UploadItem, 507: Refusal})
def upload_files(
    request: HttpRequest, fields: Form[NewUpload], files: File[list[UploadedFile]]
) -> Status[UploadItem]:
    """Send files for the worker to read. Ask for the upload by its `id` until it has finished."""
    _refuse_unknown(request)
    form = UploadForm(request.user, group_key="name", data=request.POST, files=request.FILES)
    if not form.is_valid():
        raise bad_fields(("form",), **messages_of(form))
    try:
        return Status(202, _item(form.save()))
    except OSError as error:
        raise HttpError(507, not_kept(error)) from None


@router.get("/{int:id}", response=UploadItem)
def show_upload(request: HttpRequest, id: int) -> UploadItem:
    """Say what has become of one of your own uploads."""
    return _item(get_object_or_404(uploads_of(request.user), pk=id))


def _refuse_unknown(request: HttpRequest) -> None:
    """A misspelt `groups` would leave a snapshot open to all, and a stray file would be lost."""
    try:
        NewUpload.refuse_unknown(request.POST)
    except BadParameters as error:
        raise bad_fields(("form",), **error.messages) from None
    if stray := request.FILES.keys() - {"files"}:
        raise bad_fields(("file",), **dict.fromkeys(stray, "Send every file as `files`."))


def _item(upload: Upload) -> UploadItem:
    report: dict[str, Any] = upload.report
    return UploadItem(
        id=upload.pk,
        cluster=upload.cluster_name,
        files=upload.file_names,
        state=_state(upload),
        sent_at=upload.created_at,
        finished_at=upload.finished_at,
        kinds=[
            KindItem(kind=kind, stored=stored, known=known)
            for kind, stored, known in report.get("rows", [])
        ],
        errors=upload.refusal or report.get("faults", []),
        warnings=report.get("warnings", []) + report.get("earlier_doubts", []),
        skipped=report.get("skips", []),
    )


def _state(upload: Upload) -> UploadState:
    if not upload.finished_at:
        return "reading" if upload.attempts else "waiting"
    if upload.refusal:
        return "refused"
    return "read_in_part" if upload.report.get("faults") else "read"
