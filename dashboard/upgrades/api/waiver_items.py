"""These schemas give a waiver as the API lists it, and as a request asks for it."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from collectors.removals.models import Waiver
from dashboard.upgrades.params import ReleaseName

WaiverState = Literal["in_force", "expired", "revoked"]


class StoredWaiver(BaseModel):
    id: int
    cluster: str
    state: WaiverState
    user: str | None = Field(description="The caller. It is empty for the unnamed traffic.")
    api: str | None = Field(description="For a caller, null means any API.")
    finding: str | None = Field(description="The checklist's finding, in place of a caller.")
    title: str | None
    reason: str
    author: str
    since: datetime
    until: datetime
    revoked_at: datetime | None
    revoked_by: str | None

    @classmethod
    def of(cls, waiver: Waiver) -> "StoredWaiver":
        ended: WaiverState = "revoked" if waiver.revoked_at else "expired"
        return cls(
            id=waiver.pk,
            cluster=waiver.cluster.name,
            state="in_force" if waiver.is_in_force else ended,
            user=None if waiver.finding else waiver.user,
            api=waiver.api or None,
            finding=waiver.finding or None,
            title=waiver.finding_title or None,
            reason=waiver.reason,
            author=waiver.author,
            since=waiver.created_at,
            until=waiver.expires_at,
            revoked_at=waiver.revoked_at,
            revoked_by=waiver.revoked_by or None,
        )


class MadeWaiver(StoredWaiver):
    also: list[StoredWaiver] = Field(description="Those that `unnamed_too` added.")


class NewWaiver(BaseModel):
    """Give either `user`, to waive a caller, or `finding`, to waive a finding of the checklist."""

    model_config = ConfigDict(extra="forbid")

    cluster: str = Field(pattern=r"^[-a-zA-Z0-9_]+$")
    reason: str
    last_day: date = Field(description="It expires when this day ends in UTC, within a year.")
    user: str | None = Field(None, description="Send an empty one for the unnamed traffic.")
    api: str | None = Field(None, description="With `user`. By default, any API.")
    unnamed_too: bool = Field(False, description="With `user`: waive its APIs' unnamed traffic.")
    finding: str | None = Field(None, description="The `finding` of an item in `preflight`.")
    target: ReleaseName | None = Field(None, description="With `finding`: that item's target.")
