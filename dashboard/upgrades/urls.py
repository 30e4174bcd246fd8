"""These are the addresses under /upgrades/."""

from django.urls import path

from dashboard.upgrades.cluster_page import check_again, cluster_page
from dashboard.upgrades.fleet_page import fleet_page
from dashboard.upgrades.waivers import waive

urlpatterns = [
    path("", fleet_page, name="upgrades"),
    path("clusters/<slug:name>/", cluster_page, name="upgrades-cluster"),
    path("clusters/<slug:name>/check/", check_again, name="upgrades-check"),
    path("clusters/<slug:name>/waive/", waive, name="upgrades-waive"),
]
