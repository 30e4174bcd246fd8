"""These are the addresses under /events/."""

from django.urls import path

from dashboard.events import object_views, views

urlpatterns = [
    path("", views.explorer, name="events"),
    path("chart/", views.chart, name="events-chart"),
    path("variants/", views.variants, name="events-variants"),
    path("suggestions/<slug:field>/", views.suggestions, name="events-suggestions"),
    path("object/", object_views.story, name="events-object"),
    path("<int:pk>/", object_views.detail, name="event"),
]
