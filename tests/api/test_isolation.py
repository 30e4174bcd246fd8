import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from collectors.api import errors
from collectors.api.clients import client_for


def test_a_cluster_that_hangs_in_discovery_holds_up_no_other(kube, connect):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        clusters = connect(kube, "hanging", url=url), connect(kube)
        hanging, healthy = map(client_for, clusters)
        stuck = pool.submit(lambda: hanging.groups)
        with silent.accept()[0]:
            assert "apps" in healthy.groups
            assert not stuck.done()
        with pytest.raises(errors.Unreachable, match="cut short"):
            stuck.result()
