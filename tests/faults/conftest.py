from itertools import count

import pytest

from tests.faults.rig import Rig
from tests.lab.kubernetes import Kubernetes
from tests.lab.product import Product
from tests.lab.proxy import Proxy
from tests.lab.writer import POLICY_CRD, Writer

_numbers = count()


@pytest.fixture(scope="package")
def kube(tmp_path_factory):
    with Kubernetes(tmp_path_factory.mktemp("kube")) as server:
        server.apply(POLICY_CRD)
        yield server


@pytest.fixture(scope="package")
def proxy(kube):
    with Proxy(kube, page_size=4) as proxy:
        yield proxy


@pytest.fixture(scope="package")
def rig(kube, proxy, tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("product"))
    product.run("connect", "--kubeconfig", kube.kubeconfig(url=proxy.url))
    with product.serving() as server:
        rig = Rig(kube, proxy, product, server)
        assert rig.poll() == {"ok"}
        yield rig


@pytest.fixture
def writer(kube, rig):
    """At work, in a namespace of its own, with more than a page of events to its name."""
    rig.sql("DELETE FROM clusters_gap")
    logged = len(rig.server.output)
    with Writer(kube, f"case-{next(_numbers)}", pause=0.03) as writer:
        writer.advance()
        yield writer
    log = rig.server.output[logged:]
    assert "Traceback" not in log, log
    assert kube.reader_token not in log
