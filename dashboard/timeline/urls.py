"""These are the addresses under /timeline/."""

from django.urls import path

from dashboard.timeline import before, views

urlpatterns = [
    path("", views.timeline, name="timeline"),
    path("before/", before.just_before, name="before"),
]
