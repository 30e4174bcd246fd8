"""These are the parameters and the fields that the history and episodes routes share."""

from typing import Annotated, Any

from django.db.models import QuerySet
from pydantic import BaseModel, Field, WithJsonSchema

from collectors.findings.answers import bring_up_to_date
from collectors.policies.models import Template
from collectors.policies.records import Origin
from collectors.policies.states import State
from collectors.policies.window import Window
from dashboard.policies.params import PlaceParams, named
from dashboard.web.paging import ListParams
from dashboard.web.params import Time, check_range

# The OpenAPI schema knows a class by its bare name, and a source has a `State` too.
PolicyState = Annotated[State, WithJsonSchema({"type": "string", "enum": [*map(str, State)]})]


class TemplateParams(PlaceParams, ListParams):
    policy: list[str] = Field([], description="A `policy` of the route `policies`.")
    template: list[str] = Field([], description="A template's name.")
    origin: list[Origin] = []
    since: Time | None = None
    until: Time | None = None

    def window(self) -> Window:
        check_range(self.since, self.until)
        return Window(since=self.since, until=self.until)

    def templates(self, user: Any) -> QuerySet[Template]:
        clusters = self.clusters(user)
        bring_up_to_date(clusters, "policies")
        found = self.narrow(Template.objects.filter(named(self.policy), cluster__in=clusters))
        found = found.filter(name__in=self.template) if self.template else found
        return found.filter(origin__in=self.origin) if self.origin else found


class AboutTemplate(BaseModel):
    cluster: str
    managed_cluster: str
    policy: str
    template: str
    origin: Origin


def about(template: Template, cluster: str) -> dict[str, Any]:
    """Return the fields of `AboutTemplate`."""
    return {
        "cluster": cluster,
        "managed_cluster": template.managed_cluster or cluster,
        "policy": template.policy,
        "template": template.name,
        "origin": template.origin,
    }
