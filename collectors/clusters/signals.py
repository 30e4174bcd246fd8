"""These signals tell the stored assessments when they are out of date.

The sender of each is the cluster that it is about.
"""

from django.dispatch import Signal

# These two are sent inside the transaction that made the change, with the `source`'s name.
source_data_changed = Signal()
source_state_changed = Signal()
# A visit has changed something, or a poll in the foreground has ended. No transaction is open.
poll_finished = Signal()
# The cluster was deleted. Upkeep removes the bulk of its rows later.
cluster_retired = Signal()
