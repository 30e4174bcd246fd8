"""This makes the stored objects a Django app."""

from django.apps import AppConfig


class ObjectsConfig(AppConfig):
    name = "collectors.objects"
