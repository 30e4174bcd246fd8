"""These are the addresses for signing in and out, and for changing a password."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from dashboard.access import views
from dashboard.access.sso import views as sso

urlpatterns = [
    path("login/", views.SignIn.as_view(), name="login"),
    path("login/sso/", sso.start, name="sso"),
    path("login/sso/callback/", sso.callback, name="sso-callback"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", views.ChangePassword.as_view(), name="password"),
]
