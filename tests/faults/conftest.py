"""The fault tests share one running rig. It is replaced after a failure, which may break it."""

from contextlib import ExitStack, contextmanager
from itertools import count
from types import SimpleNamespace

import pytest

from tests.faults.rig import CRDS, Rig
from tests.lab.kubernetes import Kubernetes
from tests.lab.product import Product
from tests.lab.proxy import Proxy
from tests.lab.writer import FLIPPED, Writer

_numbers = count()


@contextmanager
def running_rig(folder):
    with Kubernetes(folder / "kube") as kube, Proxy(kube, page_size=4) as proxy:
        kube.apply(*CRDS)
        product = Product(folder / "product")
        product.run("connect", "--kubeconfig", kube.kubeconfig(url=proxy.url))
        with product.serving() as server:
            yield Rig(kube, proxy, product, server)


@pytest.fixture(scope="package")
def kept():
    with ExitStack() as running:
        yield SimpleNamespace(running=running, rig=None, failures=0)


@pytest.fixture
def rig(kept, request, tmp_path_factory):
    """Return a rig that has caught up with its cluster, and has no gap on record."""
    if not kept.rig or kept.failures != request.session.testsfailed:
        kept.running.close()
        kept.rig = kept.running.enter_context(running_rig(tmp_path_factory.mktemp("rig")))
        kept.failures = request.session.testsfailed
        assert kept.rig.poll() == {"ok"}
    kept.rig.sql("DELETE FROM clusters_gap")
    return kept.rig


@pytest.fixture
def kube(rig):
    return rig.kube


@pytest.fixture
def proxy(rig):
    return rig.proxy


@pytest.fixture
def writer(kube, rig):
    """Return a writer that is at work in its own namespace, and has written pages of events."""
    logged = len(rig.server.output)
    with Writer(kube, f"case-{next(_numbers)}", flipped=FLIPPED) as writer:
        writer.advance()
        yield writer
    log = rig.server.output[logged:]
    if "Traceback" in log:
        pytest.fail(f"{rig.server.log} has a traceback:\n{log[log.index('Traceback') :][:2000]}")
    if kube.reader_token in log:
        pytest.fail(f"{rig.server.log} shows the token")
