"""These tests hold the API to its own OpenAPI schema, so a new route is tested unasked."""

import os
import re
from contextlib import closing
from pathlib import Path

import pytest
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from ninja.openapi.schema import OpenAPISchema

from collectors.policies.models import Template
from collectors.samples.fleet import PROD_EAST
from dashboard.api.routes import api as ninja_api
from tests.events.fixtures import event, store
from tests.policies import objects

EXAMPLES = int(os.environ.get("WATCHKEEPER_TEST_EXAMPLES", 6))


@pytest.fixture
def application():
    """Django in this process. It must keep the test's connection, as under the test client."""
    handler = WSGIHandler()

    def serve(environment, start):
        with closing(handler(environment, start)) as response:
            return list(response)

    for signal in signals.request_started, signals.request_finished:
        signal.disconnect(close_old_connections)
    yield serve
    for signal in signals.request_started, signals.request_finished:
        signal.connect(close_old_connections)


@pytest.mark.slow
def test_generated_requests_get_only_the_answers_that_the_schema_describes(fleet, api, application):
    # It takes a second to import, which only this test should pay.
    import schemathesis
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi import checks

    schema = schemathesis.openapi.from_wsgi(
        "/api/v1/openapi.json", application, headers=api.headers
    )
    conformance = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    # Unlike an HTTP client, schemathesis's WSGI transport doesn't undo gzip.
    headers = {**api.headers, "Accept-Encoding": "identity"}
    statuses, policy = {}, Template.objects.earliest("pk").policy
    for operation in (result.ok() for result in schema.get_all_operations()):
        valid, invalid = (
            operation.as_strategy(generation_mode=it) for it in schemathesis.GenerationMode
        )

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(valid | invalid, st.data())
        def ask(case, data):
            # Random values seldom pass together, so most requests keep only one or two of them.
            if case.query:
                kept = data.draw(st.sets(st.sampled_from(sorted(case.query)), max_size=2))
                case.query = {name: case.query[name] for name in kept}
            if "name" in (case.path_parameters or {}):
                case.path_parameters["name"] = PROD_EAST.name
            if isinstance(case.body, dict) and "reason" in case.body:
                case.body["cluster"] = PROD_EAST.name
            if case.path.endswith("/history"):
                case.query = {"policy": policy, **(case.query or {})}
            response = case.call_and_validate(headers=headers, checks=conformance)
            statuses.setdefault(case.operation.label, set()).add(response.status_code)

        ask()
    lists = [label for label in statuses if label.startswith("GET") and "{" not in label]
    assert [label for label in lists if 200 not in statuses[label]] == []


def test_the_ends_of_time_are_answered_or_refused(api, polled, watch):
    """Generated times seldom lie this far out, where sums overflow."""
    watch(cluster := polled(), objects.policy([(objects.T0, objects.GOOD)]))
    store(cluster, event())
    ends = "0001-01-01", "9999-12-31T23:59:59.999999"
    ranges = [{name: end} for name in ("since", "until") for end in ends]
    ranges.append({"since": ends[0], "until": ends[1]})
    for path, operations in ninja_api.get_openapi_schema()["paths"].items():
        names = {it["name"] for it in operations.get("get", {}).get("parameters", [])}
        for times in ranges if "since" in names else ():
            named = {"policy": "ops.settings"} if "policy" in names else {}
            assert api.client.get(path, times | named).status_code in (200, 422), (path, times)


def test_no_two_classes_share_a_name_in_the_schema(monkeypatch):
    """Ninja would describe both by the one that it met last."""
    definitions = {}

    def add(schema, more):
        for name, definition in more.items():
            fields = set(definition.get("properties") or definition.get("enum") or ())
            assert definitions.setdefault(name, fields) == fields, name

    monkeypatch.setattr(OpenAPISchema, "add_schema_definitions", add)
    ninja_api.get_openapi_schema()
    assert "ClusterItem" in definitions


def test_the_reference_lists_every_route():
    reference = (Path(__file__).parents[2] / "docs" / "reference.md").read_text()
    for path, operations in ninja_api.get_openapi_schema()["paths"].items():
        route = re.sub(r"{(\w+)}", r"<\1>", path.removeprefix("/api/v1/"))
        for method in operations:
            row = f"| `{route}` |" if method == "get" else f"| `{method.upper()} {route}` |"
            assert row in reference
