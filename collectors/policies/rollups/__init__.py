"""Rollups are counts by policy and by quarter of an hour, so a list needn't read every event.

Storing a status only marks its template as changed. Before a cluster is judged, `refresh` recounts
each changed replica from the time of its change, and adds the difference to the rollups.
"""
