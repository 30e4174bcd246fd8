from django.contrib import admin
from django.urls import include, path

from dashboard.routes import api

admin.autodiscover()

urlpatterns = [
    path("", include("dashboard.fleet.urls")),
    path("", include("dashboard.clusters.urls")),
    path("events/", include("dashboard.events.urls")),
    path("removals/", include("dashboard.removals.urls")),
    path("", include("dashboard.files.urls")),
    path("kubelet/", include("dashboard.kubelet.urls")),
    path("policies/", include("dashboard.policies.urls")),
    path("api/v1/", api.urls),
    path("", include("dashboard.access.urls")),
    path("", include("dashboard.monitoring.urls")),
    path("admin/", admin.site.urls),
]
