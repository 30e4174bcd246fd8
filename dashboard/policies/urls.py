from django.urls import path

from dashboard.policies import detail, views

urlpatterns = [
    path("", views.table, name="policies"),
    path("policy/", detail.policy, name="policy"),
    path("compare/", detail.comparison, name="compare"),
]
