"""These views only write files and a row. A worker reads them, and the page shows its progress."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from collectors.samples import loading
from dashboard.access.guards import operator_required
from dashboard.files.forms import UploadForm, not_kept
from dashboard.files.queries import uploads_of
from dashboard.web.pages import render_page

UPLOADS_SHOWN = 10


@operator_required
def upload(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        form = UploadForm(request.user, data=request.POST, files=request.FILES)
        if form.is_valid():
            try:
                form.save()
            except OSError as error:
                form.add_error("files", not_kept(error))
            else:
                return _reload(request)
    else:
        form = UploadForm(request.user, initial={"cluster": request.GET.get("cluster")})
    uploads = list(uploads_of(request.user).filter(is_sample=False)[:UPLOADS_SHOWN])
    context = {
        "form": form,
        "errors": form.errors,
        "group_boxes": list(form["groups"]),
        "uploads": uploads,
        "busy": any(not each.finished_at for each in uploads),
    }
    part = "#upload_form" if request.headers.get("HX-Target") == "upload" else ""
    return render_page(request, f"files/upload.html{part}", context)


@operator_required
def samples(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        if settings.REQUIRE_GROUP and not request.user.is_superuser:
            messages.error(request, "The samples have no group, so only an admin could see them.")
            return redirect("fleet")
        loading.upload(request.user)
        return redirect("samples")
    uploads = list(uploads_of(request.user).filter(is_sample=True).reverse())
    if all(each.cluster for each in uploads):
        return redirect("fleet")
    busy = any(not each.finished_at for each in uploads)
    return render_page(request, "files/samples.html", {"uploads": uploads, "busy": busy})


@require_POST
@operator_required
def remove_samples(request: HttpRequest) -> HttpResponse:
    loading.remove(request.user)
    messages.success(request, "The sample clusters were removed.")
    return redirect("fleet")


def _reload(request: HttpRequest) -> HttpResponse:
    is_htmx = "HX-Request" in request.headers
    return HttpResponseClientRedirect(request.path) if is_htmx else redirect(request.path)
