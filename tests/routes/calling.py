"""These call the API as a script would."""

from datetime import timedelta

from django.test import Client
from django.utils import timezone


class Api:
    """This calls the API as a script does, with a token and no session."""

    def __init__(self, token):
        self.headers = {"Authorization": f"Bearer {token}"}
        self.client = Client(enforce_csrf_checks=True, headers=self.headers)

    def get(self, route, status=200, **params):
        return self._read(self.client.get(f"/api/v1/{route}", params), status)

    def post(self, route, status, **body):
        return self._read(self.client.post(f"/api/v1/{route}", body, "application/json"), status)

    def upload(self, status, **fields):
        return self._read(self.client.post("/api/v1/uploads", fields), status)

    def items(self, route, **params):
        """Return every item, checking that small pages give the same as one large page."""
        whole = self.get(route, limit=1000, **params)
        params["limit"] = 1 + len(whole["items"]) // 3
        paged = (page := self.get(route, **params))["items"]
        while page["next"]:
            paged += (page := self.get(route, cursor=page["next"], **params))["items"]
        assert (paged, whole["next"]) == (whole["items"], None)
        return paged

    def _read(self, response, status):
        assert response.status_code == status, response.content
        return response.json()


def faults(answer):
    """Return a 422's messages by the name of their field."""
    return {
        [it for it in each["loc"] if isinstance(it, str)][-1]: each["msg"]
        for each in answer["detail"]
    }


def terms(**fields):
    return {"reason": "Retired", "last_day": str(timezone.now().date() + timedelta(1))} | fields
