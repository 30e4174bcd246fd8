"""These are the addresses under /removals/."""

from django.urls import path

from dashboard.removals.api_page import api_page
from dashboard.removals.cluster_list import cluster_list
from dashboard.removals.cluster_page import cluster_page
from dashboard.removals.waivers import revoke, waive, waiver_list
from dashboard.removals.worklist import worklist

urlpatterns = [
    path("", cluster_list, name="removals"),
    path("callers/", worklist, name="removals-callers"),
    path("waivers/", waiver_list, name="removals-waivers"),
    path("clusters/<slug:name>/", cluster_page, name="removals-cluster"),
    path("clusters/<slug:name>/apis/<path:api>/", api_page, name="removals-finding"),
    path("clusters/<slug:name>/waive/", waive, name="removals-waive"),
    path("clusters/<slug:name>/waivers/<int:pk>/revoke/", revoke, name="removals-revoke"),
]
