"""This finds each subject's pages, routes and metrics, so that nobody keeps a list of them."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from collectors.subjects.registry import Subject, subjects


@cache
def subject_modules(name: str) -> list[tuple[Subject, ModuleType]]:
    """Return `dashboard.<subject>.<name>` for every subject that has such a module."""
    paths = {f"dashboard.{subject.name}.{name}": subject for subject in subjects.values()}
    return [(subject, import_module(path)) for path, subject in paths.items() if find_spec(path)]
