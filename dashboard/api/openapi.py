"""This module serves the OpenAPI docs, and adds to them the errors that routes answer with."""

from typing import Any

from django.conf import settings
from ninja import NinjaAPI, Swagger
from ninja.openapi.schema import OpenAPISchema


def _error(description: str, detail: dict[str, Any]) -> dict[str, Any]:
    schema = {"type": "object", "properties": {"detail": detail}, "required": ["detail"]}
    return {"description": description, "content": {"application/json": {"schema": schema}}}


_SENTENCE = {"type": "string"}
_FAULT = {
    "type": "object",
    "properties": {"loc": {"type": "array", "items": {}}, "msg": _SENTENCE, "type": _SENTENCE},
    "required": ["loc", "msg", "type"],
}
_OF_ANY_ROUTE = {
    401: _error("There is no valid token.", _SENTENCE),
    422: _error("`loc` names a bad or unknown parameter.", {"type": "array", "items": _FAULT}),
}
_OF_ONE_OBJECT = {404: _error("It doesn't exist, or is hidden from you.", _SENTENCE)}
_OF_A_WRITE = {
    400: _error("The body can't be read.", _SENTENCE),
    403: _error("The token is read-only, or its user isn't an operator.", _SENTENCE),
    413: _error("The body is too large.", _SENTENCE),
}


class LocalDocs(Swagger):
    """These docs load the scripts that ninja ships, and not a CDN's."""

    template_cdn = str(settings.NINJA_FOLDER / "templates" / Swagger.template)


class DocumentedAPI(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**options)
        for path, operations in schema["paths"].items():
            for method, operation in operations.items():
                operation["responses"] |= _OF_ANY_ROUTE
                operation["responses"] |= _OF_ONE_OBJECT if "{" in path else {}
                operation["responses"] |= _OF_A_WRITE if method != "get" else {}
        return schema
