"""This view checks a pasted config, alone or as if it were applied to a cluster."""

from typing import Any

import yaml
from django.http import Http404, HttpRequest, HttpResponse

from collectors.clusters.models import Cluster
from collectors.clusters.trust import trust_in
from collectors.kubelet.inventory import load_inventory
from collectors.kubelet.sources import SOURCE
from collectors.manifests.manifest import Manifest
from dashboard.kubelet.forms import PasteForm
from dashboard.kubelet.verdict import check_paste
from dashboard.web.pages import cluster_or_404, render_page
from dashboard.web.params import BadParameters, Params


class CheckPageParams(Params):
    cluster: str = ""
    config: str = ""


def check(request: HttpRequest) -> HttpResponse:
    """Nothing is stored, so viewers may post too. A link can name a stored config to start from."""
    try:
        data = request.POST if request.method == "POST" else _linked_config(request)
    except BadParameters as error:
        return render_page(request, "kubelet/check.html", {"errors": error.messages})
    form = PasteForm(data, Cluster.objects.visible_to(request.user))
    context: dict[str, Any] = {"form": form}
    if not form.is_valid():
        context["errors"] = {name: messages[0] for name, messages in form.errors.items()}
    elif (text := form.cleaned_data["text"]).strip():
        cluster = form.cleaned_data["cluster"]
        inventory = load_inventory(cluster) if cluster else None
        context["verdict"] = check_paste(text, form.cleaned_data["release"], inventory)
        if inventory:
            context |= {
                "cluster": cluster,
                "clusters": [cluster],
                "lacking": [cluster] * inventory.files_lack_configs,
                "is_doubted": inventory.files_lack_configs
                or not trust_in(cluster, [SOURCE.name]).is_complete,
            }
    return render_page(request, "kubelet/check.html", context)


def _linked_config(request: HttpRequest) -> dict[str, str]:
    params = CheckPageParams.read(request.GET)
    if not params.config:
        return {"cluster": params.cluster}
    cluster = cluster_or_404(request, params.cluster)
    for config in load_inventory(cluster).layout.configs:
        if config.name == params.config:
            return {"cluster": cluster.name, "text": _for_editing(config.manifest)}
    raise Http404


def _for_editing(config: Manifest) -> str:
    """Write a stored config as YAML, without what the cluster added to it."""
    header = {"apiVersion": config.api_version, "kind": config.kind}
    body = header | {"metadata": {"name": config.name}, "spec": config.body.get("spec")}
    return yaml.safe_dump(body, sort_keys=False, allow_unicode=True)
