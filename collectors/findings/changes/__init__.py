"""This package keeps changes: the dated transitions that the timeline shows.

A subject records a state with `states.record_states`, and anything else with
`moments.record_moments`. Both take the same transition any number of times, and store it once.
"""
