"""Archives and dumps, routed by kind to the subjects."""
