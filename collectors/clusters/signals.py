"""These signals tell the stored assessments when they are out of date.

The sender of each is the cluster that it is about.
"""

from django.dispatch import Signal

# This is sent inside the transaction that made the change, with the `source`'s name.
source_data_changed = Signal()
# This is sent inside the transaction that changed their states, with the names of the `sources`.
source_state_changed = Signal()
# That transaction has ended, so a receiver may now lock another cluster.
source_state_saved = Signal()
# A visit has changed something, or a poll in the foreground has ended. No transaction is open.
poll_finished = Signal()
# A `source` found that the cluster was rebuilt or restored after `since`. Its transaction is open.
cluster_rewritten = Signal()
# The cluster was deleted. Upkeep removes the bulk of its rows later.
cluster_retired = Signal()
