"""The upload form checks what it can at once, and leaves the files for a worker."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar, cast

from django import forms
from django.conf import settings
from django.contrib.auth.models import Group
from django.core.files.move import file_move_safe
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.urls import reverse_lazy

from collectors.clusters import names
from collectors.clusters.models import Cluster
from collectors.files import limits, options
from collectors.files.limits import Refused
from collectors.files.models import Upload
from collectors.files.target import Target
from collectors.files.uploads import NAME_UNAVAILABLE, may_upload_to

Value = TypeVar("Value")

TOO_LARGE = (
    f"An upload takes up to {limits.MAX_UPLOAD_FILES} files and {limits.MAX_UPLOAD // limits.GIB} "
    "GiB. Pack them in an archive, or use watchkeeper ingest on the server."
)


def not_kept(error: OSError) -> str:
    return f"The server couldn't keep the files: {error.strerror}."


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(forms.Form):
    files = forms.Field(  # type: ignore[assignment]
        widget=_FilesInput(
            attrs={
                "data-max-bytes": limits.MAX_UPLOAD,
                "data-max-files": limits.MAX_UPLOAD_FILES,
                "data-too-large": TOO_LARGE,
            }
        ),
        help_text="Choose them, or drop them here.",
        error_messages={"required": "Choose at least one file."},
    )
    cluster = forms.CharField(
        widget=forms.TextInput(
            attrs={
                "list": "cluster-names",
                "autocomplete": "off",
                "hx-get": reverse_lazy("cluster-names"),
                "hx-trigger": "focus once, input changed delay:150ms",
                "hx-target": "#cluster-names",
                "hx-swap": "innerHTML",
                "hx-sync": "this:replace",
                "hx-disabled-elt": "unset",
                "data-background": True,
                "pattern": names.NAME_PATTERN,
                "title": names.NAME_RULE,
            }
        ),
        help_text="A new name creates a snapshot.",
    )
    version = forms.CharField(
        required=False, help_text="Such as 1.26 or 4.13, if the files don't say."
    )
    at = forms.CharField(
        label="Captured at",
        required=False,
        help_text="Such as 2024-03-05 14:00, in UTC, if the files don't say.",
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.none(),
        label="Visible only to",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, user: Any, group_key: str = "pk", **kwargs: Any) -> None:
        """`group_key` is the column by which the sender names groups."""
        super().__init__(label_suffix="", **kwargs)
        self.user = user
        who = "only admins see" if settings.REQUIRE_GROUP else "everyone who can sign in sees"
        self.fields["groups"].help_text = f"For a new snapshot. With none ticked, {who} it."
        # Others choose among their own groups, so that they can't hide a snapshot from themselves.
        groups = Group.objects.all() if user.is_superuser else user.groups.all()
        field = cast("forms.ModelChoiceField[Group]", self.fields["groups"])
        field.queryset, field.to_field_name = groups.order_by("name"), group_key

    def clean_files(self) -> list[TemporaryUploadedFile]:
        files: list[TemporaryUploadedFile] = self.cleaned_data["files"]
        if sum(file.size or 0 for file in files) > limits.MAX_UPLOAD:
            raise forms.ValidationError(TOO_LARGE)
        return files

    def clean_cluster(self) -> str:
        name = self._checked("cluster", names.valid_name)
        if not may_upload_to(name, self.user):
            raise forms.ValidationError(NAME_UNAVAILABLE)
        return names.stored_name(name)

    def clean_version(self) -> str:
        return self._checked("version", options.cluster_version)

    def clean_at(self) -> datetime | None:
        return self._checked("at", options.capture_time) if self.cleaned_data["at"] else None

    def clean_groups(self) -> list[int]:
        name = self.cleaned_data.get("cluster")
        needs_one = settings.REQUIRE_GROUP and not self.user.is_superuser and name
        if needs_one and not (self.cleaned_data["groups"] or Cluster.objects.filter(name=name)):
            raise forms.ValidationError(
                "A new snapshot needs one of your groups, or you won't see it."
            )
        return [group.pk for group in self.cleaned_data["groups"]]

    def clean(self) -> None:
        if not self.errors:
            given = self.cleaned_data
            try:
                Target(given["cluster"], given["version"], group_ids=given["groups"]).check()
            except Refused as refused:
                self.add_error("cluster", str(refused))

    def save(self) -> Upload:
        given = self.cleaned_data
        upload = Upload(
            user=self.user,
            file_names=[file.name for file in given["files"]],
            cluster_name=given["cluster"],
            version=given["version"],
            captured_at=given["at"],
            group_ids=given["groups"],
        )
        upload.folder.mkdir(mode=0o700, parents=True)
        for number, file in enumerate(given["files"]):
            file_move_safe(file.temporary_file_path(), str(upload.path(number)))
        upload.save()
        return upload

    def _checked(self, field: str, check: Callable[[str], Value]) -> Value:
        try:
            return check(self.cleaned_data[field])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
