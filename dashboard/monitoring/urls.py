"""These are the addresses of the metrics and the banner."""

from django.urls import path
from django.views.generic import TemplateView

from dashboard.monitoring import metrics

urlpatterns = [
    path("metrics", metrics.scrape, name="metrics"),
    path("banner/", TemplateView.as_view(template_name="monitoring/_banner.html"), name="banner"),
]
