"""This is the address of the findings page."""

from django.urls import path

from dashboard.findings import views

urlpatterns = [path("", views.findings, name="findings")]
