"""No failure gives one of Django's bare pages."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.test import Client
from playwright.sync_api import expect

from dashboard.access.models import User

SIGN_IN = {"username": "admin", "password": "password"}


@pytest.fixture
def browser(admin_user):
    """A signed-in client that meets the CSRF check, and sees a 500 as a browser does."""
    client = Client(enforce_csrf_checks=True, raise_request_exception=False)
    client.force_login(admin_user)
    client.cookies["csrftoken"] = client.defaults["HTTP_X_CSRFTOKEN"] = "a" * 32
    return client


def upload_101_files(client, **options):
    files = [SimpleUploadedFile(f"{number}.json", b"{}") for number in range(101)]
    return client.post("/upload/", {"cluster": "east", "files": files}, **options)


def as_viewer(client):
    client.force_login(User.objects.get_or_create(username="vera")[0])
    return client


def with_a_broken_database(client, path="/", **options):
    def fail(*_):
        raise OperationalError("disk I/O error")

    with connection.execute_wrapper(fail):
        return client.get(path, **options)


FAILURES = {
    "up to 100 files": (400, upload_101_files),
    "up to 1,000 values": (400, lambda it, **o: it.get("/events/?" + "a=1&" * 1001, **o)),
    "WATCHKEEPER_ALLOWED_HOSTS": (400, lambda it, **o: it.get("/", HTTP_HOST="x.invalid", **o)),
    "Bad request": (400, lambda it, **o: it.post("/upload/", "x", "multipart/form-data", **o)),
    "may not do that": (403, lambda it, **o: as_viewer(it).get("/upload/", **o)),
    "out of date": (403, lambda it, **o: it.post("/logout/", HTTP_X_CSRFTOKEN="b" * 32, **o)),
    "behind a proxy": (403, lambda it, **o: it.post("/login/", HTTP_ORIGIN="https://x", **o)),
    "no such page": (404, lambda it, **o: it.get("/clusters/missing/", **o)),
    "press it again": (405, lambda it, **o: it.get("/logout/", **o)),
    "2.5 MiB": (413, lambda it, **o: it.post("/upload/", {"cluster": "x" * 3_000_000}, **o)),
    "log has the cause": (500, with_a_broken_database),
}


@pytest.mark.parametrize("advice", FAILURES)
def test_a_failure_is_explained_on_a_page_of_ours_and_to_htmx_in_words(browser, advice):
    status, send = FAILURES[advice]
    page, words = send(browser), send(browser, headers={"HX-Request": "true"})
    for response in page, words:
        assert response.status_code == status
        assert advice in response.text
    assert "app.css" in page.text
    assert words["Content-Type"].startswith("text/plain")


def test_the_api_fails_in_json(browser):
    wrong_method = browser.post("/api/v1/clusters")
    assert wrong_method["Allow"] == "GET"
    for status, response in {
        404: browser.get("/api/v1/missing"),
        405: wrong_method,
        500: with_a_broken_database(browser, "/api/v1/clusters"),
    }.items():
        assert response.status_code == status
        assert response.json()["detail"]


@pytest.mark.parametrize("url", ["/login/", "/admin/login/"])
def test_an_outdated_sign_in_form_signs_nobody_in_and_is_offered_again(admin_user, url):
    client = Client(enforce_csrf_checks=True)
    response = client.post(url, {**SIGN_IN, "next": "/events/?type=Warning"}, follow=True)
    assert "Sign in again" in response.text
    assert response.context["next"] == "/events/?type=Warning"
    assert response.wsgi_request.user.is_anonymous


def test_an_outdated_sign_in_form_leads_only_to_a_page_of_ours(browser):
    sent = {**SIGN_IN, "next": "//other.example/"}
    assert browser.post("/login/", sent, HTTP_X_CSRFTOKEN="b" * 32)["Location"] == "/"


def test_signing_in_from_a_second_tab_leads_on_to_the_wanted_page(page):
    context = page.context.browser.new_context()
    first, second = context.new_page(), context.new_page()
    for tab in first, second:
        tab.goto(f"{page.url}upload/")
    for tab in first, second:
        tab.get_by_label("Username").fill("admin")
        tab.get_by_label("Password").fill("password")
        tab.get_by_role("button", name="Sign in", exact=True).click()
        expect(tab).to_have_url(f"{page.url}upload/")
    expect(second.get_by_text("You are already signed in, as admin.")).to_be_visible()
