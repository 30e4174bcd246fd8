"""These are the addresses of the upload page and of the sample fleet's buttons."""

from django.urls import path

from dashboard.files import views

urlpatterns = [
    path("upload/", views.upload, name="upload"),
    path("samples/", views.samples, name="samples"),
    path("samples/remove/", views.remove_samples, name="remove-samples"),
]
