"""Fixtures for the tests of the API client."""

import pytest

from tests.lab.proxy import Proxy


@pytest.fixture
def namespace(kube):
    return kube.namespace("shop")


@pytest.fixture
def proxy(kube):
    with Proxy(kube) as proxy:
        yield proxy
