"""Signals that tell the stored assessments when they are out of date.

The sender of each is the cluster that it is about.
"""

from django.dispatch import Signal

# A source's data or state changed. This is sent inside the transaction, with the `source`'s name.
source_changed = Signal()
# A poll ended, and no transaction is open.
poll_finished = Signal()
# The cluster was deleted. Upkeep removes the bulk of its rows later.
cluster_retired = Signal()
