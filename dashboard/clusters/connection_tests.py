"""The admin's "Test connection" hands the form, as it is typed, to a worker."""

from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from collectors.clusters.models import Cluster, ConnectionTest
from dashboard.clusters.forms import CONNECTION_FIELDS

_RESULT = "admin/clusters/cluster/_test_result.html"
_TESTED_FIELDS = [*CONNECTION_FIELDS, "namespaces"]
_DRAFT_COLUMNS = [
    *("access", "url", "ca_certificate", "verify_tls", "proxy_url", "sealed_secrets"),
    *("kubeconfig_path", "context", "token_file", "ca_file", "namespaces"),
]


@require_POST
def start(request: HttpRequest) -> HttpResponse:
    """The form is checked as for a save, so a stored secret can't be sent to a new address."""
    cluster_admin = admin.site.get_model_admin(Cluster)
    cluster = None
    if "cluster" in request.GET:
        cluster = cluster_admin.get_object(request, request.GET["cluster"])
        if cluster is None or cluster.is_snapshot:
            raise Http404
    form_class = cluster_admin.get_form(request, cluster, change=cluster is not None)
    form = form_class(request.POST, instance=cluster)
    if refused := [form[name] for name in _TESTED_FIELDS if name in form.errors]:
        return render(request, _RESULT, {"refused": refused}, status=422)
    if cluster and set(_TESTED_FIELDS).isdisjoint(form.changed_data):
        test = ConnectionTest.request(cluster)
    else:
        draft = {column: getattr(form.instance, column) for column in _DRAFT_COLUMNS}
        test = ConnectionTest.objects.create(draft=draft)
    return render(request, _RESULT, {"test": test})


def result(request: HttpRequest, pk: int) -> HttpResponse:
    """A 404 would reload the page and lose what is typed, so a deleted test is said in words."""
    return render(request, _RESULT, {"test": ConnectionTest.objects.filter(pk=pk).first()})
