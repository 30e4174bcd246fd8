from django.urls import path

from dashboard.fleet import views

urlpatterns = [
    path("", views.overview, name="fleet"),
    path("clusters/<slug:name>/", views.cluster, name="cluster"),
]
