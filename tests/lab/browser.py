"""Chromium, in a with block: Playwright's event loop must not outlive a test."""

import os
import shutil
from contextlib import contextmanager
from unittest import mock

from playwright.sync_api import expect, sync_playwright

from tests.lab.programs import missing

# The headless shell needs a third of the whole browser's processor time.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")

expect.set_options(timeout=60_000)


@contextmanager
def signed_in(url, password, username="admin", **context):
    """A page that has signed in. A script error, or anything that the CSP blocks, fails it."""
    chromium = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not chromium:
        missing("needs Chromium on PATH: apt-get install chromium-headless-shell")
    # Django takes that event loop for async code, and would refuse the test's queries.
    with (
        mock.patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="1"),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        page = browser.new_page(
            base_url=url, **{"viewport": {"width": 1280, "height": 800}, **context}
        )
        page.set_default_timeout(60_000)
        faults = []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.goto("/login/")
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in", exact=True).click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        yield page
        assert not faults
