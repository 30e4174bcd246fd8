"""These are the addresses under /kubelet/."""

from django.urls import path

from dashboard.kubelet import checker_views, views

app_name = "kubelet"
urlpatterns = [
    path("", views.findings, name="findings"),
    path("pools/", views.pools, name="pools"),
    path("pools/<slug:name>/", views.pool, name="pool"),
    path("check/", checker_views.check, name="check"),
]
