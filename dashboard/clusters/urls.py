"""These are the addresses behind the buttons that connect, poll and test clusters."""

from django.urls import path

from dashboard.clusters import views

urlpatterns = [
    path("connect/", views.connect, name="connect"),
    path("clusters/<slug:name>/sources/", views.sources, name="cluster-sources"),
    path("clusters/<slug:name>/poll/", views.poll, name="cluster-poll"),
    path("clusters/<slug:name>/test/", views.test, name="cluster-test"),
]
