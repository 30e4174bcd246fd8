"""These are the addresses of the policy pages."""

from django.urls import path

from dashboard.policies import comparison, detail, views
from dashboard.policies.report.views import report

urlpatterns = [
    path("", views.table, name="policies"),
    path("policy/", detail.policy, name="policy"),
    path("compare/", comparison.comparison, name="compare"),
    path("report/", report, name="policy-report"),
]
