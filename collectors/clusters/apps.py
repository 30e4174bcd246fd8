"""This module registers the clusters package as a Django app."""

from django.apps import AppConfig


class ClustersConfig(AppConfig):
    name = "collectors.clusters"
