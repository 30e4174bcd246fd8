"""These are the versions of the rules by which stored data is derived.

Raise one when its rules change. What an older version made is then made again, before the cluster
is next judged. A test fails if the fingerprints or the tracker change and their version doesn't.
"""

# This covers `messages/`, which makes a message's fingerprint.
FINGERPRINT_VERSION = 1
# This covers the causes, spans, episodes and changes. They depend on the fingerprints too.
TRACKER_VERSION = 100 * FINGERPRINT_VERSION + 2
# This covers `rollups/`.
ROLLUP_VERSION = 1
