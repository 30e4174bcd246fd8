"""These are the addresses of the fleet page and of each cluster's page."""

from django.urls import path

from dashboard.fleet import cluster_page, views
from dashboard.web.cluster_filter import suggest_clusters

urlpatterns = [
    path("", views.overview, name="fleet"),
    path("clusters/<slug:name>/", cluster_page.cluster, name="cluster"),
    path("cluster-names/", suggest_clusters, name="cluster-names"),
    path("label-keys/", views.suggest_labels, name="label-keys"),
]
