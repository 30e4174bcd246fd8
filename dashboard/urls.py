from django.contrib import admin
from django.urls import include, path

from dashboard.routes import api
from dashboard.web.discovery import subject_modules

admin.autodiscover()

urlpatterns = [
    path("", include("dashboard.fleet.urls")),
    path("", include("dashboard.clusters.urls")),
    path("", include("dashboard.files.urls")),
    *(path(f"{subject.name}/", include(urls)) for subject, urls in subject_modules("urls")),
    path("api/v1/", api.urls),
    path("", include("dashboard.access.urls")),
    path("", include("dashboard.monitoring.urls")),
    path("admin/", admin.site.urls),
]
