"""This module lists every address. Each subject's pages are found by the subject's name."""

from django.contrib import admin
from django.urls import include, path

import dashboard.access.admin
import dashboard.clusters.admin
import dashboard.notifications.admin  # noqa: F401 (importing these fills the admin)
from dashboard.api.routes import api
from dashboard.web.discovery import subject_modules

admin.site.site_header = admin.site.site_title = "Watchkeeper admin"
admin.site.index_title = "Configuration"

urlpatterns = [
    path("", include("dashboard.fleet.urls")),
    path("", include("dashboard.clusters.urls")),
    path("", include("dashboard.files.urls")),
    path("findings/", include("dashboard.findings.urls")),
    path("timeline/", include("dashboard.timeline.urls")),
    *(path(f"{subject.name}/", include(urls)) for subject, urls in subject_modules("urls")),
    path("api/v1/", api.urls),
    path("", include("dashboard.access.urls")),
    path("", include("dashboard.monitoring.urls")),
    path("admin/", admin.site.urls),
]

handler400 = "dashboard.errors.views.bad_request"
handler403 = "dashboard.errors.views.not_allowed"
handler404 = "dashboard.errors.views.not_found"
handler500 = "dashboard.errors.views.server_error"
