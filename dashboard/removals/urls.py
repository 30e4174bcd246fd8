from django.urls import path

from dashboard.removals import views, waivers

urlpatterns = [
    path("", views.matrix, name="removals"),
    path("callers/", views.worklist, name="removals-callers"),
    path("waivers/", waivers.waivers, name="removals-waivers"),
    path("clusters/<slug:name>/", views.cluster, name="removals-cluster"),
    path("clusters/<slug:name>/apis/<path:api>/", views.finding, name="removals-finding"),
    path("clusters/<slug:name>/waive/", waivers.waive, name="removals-waive"),
    path("clusters/<slug:name>/waivers/<int:pk>/revoke/", waivers.revoke, name="removals-revoke"),
]
