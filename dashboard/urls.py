from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from dashboard.routes import api

urlpatterns = [
    path("", include("dashboard.fleet.urls")),
    path("", include("dashboard.clusters.urls")),
    path("events/", include("dashboard.events.urls")),
    path("", include("dashboard.files.urls")),
    path("kubelet/", include("dashboard.kubelet.urls")),
    path("policies/", include("dashboard.policies.urls")),
    path("api/v1/", api.urls),
    path("login/", LoginView.as_view(template_name="access/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("admin/", admin.site.urls),
]
