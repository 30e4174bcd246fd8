"""This package keeps the latest state of watched objects, such as Nodes, for all subjects.

A subject calls `fields.need` for each kind that it uses, and reads them with `load.load_objects`.
One source reads each kind. Any other subject that uses it names that source in its `also_reads`.
"""
