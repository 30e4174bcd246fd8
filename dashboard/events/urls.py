from django.urls import path

from dashboard.events import views

urlpatterns = [
    path("", views.explorer, name="events"),
    path("chart/", views.chart, name="events-chart"),
    path("variants/", views.variants, name="events-variants"),
    path("suggestions/<slug:field>/", views.suggestions, name="events-suggestions"),
    path("object/", views.object_story, name="events-object"),
    path("<int:pk>/", views.detail, name="event"),
]
