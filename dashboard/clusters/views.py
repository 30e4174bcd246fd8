"""The views behind a cluster's buttons only write a row, and a worker does the rest."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from collectors.clusters.kubeconfig import KubeconfigError, server_paths
from collectors.clusters.models import Cluster, ConnectionTest
from collectors.clusters.registration import register_context
from dashboard.access.guards import operator_required
from dashboard.clusters.queries import server_contexts
from dashboard.web.pages import cluster_or_404


def sources(request: HttpRequest, name: str) -> HttpResponse:
    """Return the panel alone, which the cluster's admin page refreshes from."""
    return render(request, "clusters/_admin_panel.html", panel(cluster_or_404(request, name)))


def panel(cluster: Cluster) -> dict[str, object]:
    """Return the context for `clusters/_sources.html`."""
    rows = cluster.sources_in_order()
    test = ConnectionTest.objects.filter(cluster=cluster).first()
    if test and not test.is_current(rows):
        test = None
    polling = not cluster.paused and any(source.is_busy for source in rows)
    busy = polling or (test is not None and test.is_busy)
    return {"cluster": cluster, "sources": rows, "test": test, "busy": busy}


@require_POST
@operator_required
def poll(request: HttpRequest, name: str) -> HttpResponse:
    cluster = cluster_or_404(request, name)
    cluster.poll_soon()
    return redirect("cluster-sources", name) if "in_admin" in request.GET else redirect(cluster)


@require_POST
@operator_required
def test(request: HttpRequest, name: str) -> HttpResponse:
    cluster = cluster_or_404(request, name)
    if cluster.is_snapshot:
        raise Http404
    ConnectionTest.request(cluster)
    return redirect(cluster)


@require_POST
def connect(request: HttpRequest) -> HttpResponse:
    """Register the contexts of the server's own kubeconfig. The request names no path."""
    if not request.user.is_superuser:
        raise PermissionDenied
    for context in server_contexts(request.user):
        try:
            cluster, _ = register_context(server_paths(), context)
        except KubeconfigError as error:
            messages.error(request, str(error))
        else:
            messages.success(request, f"Registered {cluster}.")
    return redirect("fleet")
