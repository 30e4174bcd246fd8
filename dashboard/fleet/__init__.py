"""The overview and the page of each cluster, across subjects."""
