"""This package finds the objects in files and in other objects, and runs checkers on them."""
