"""These pytest plugins choose the tests that `make test` repeats on PostgreSQL.

Most tests run the same SQL as many others. So the pass on SQLite notes each test's statements, and
PostgreSQL repeats only enough tests to run every one of them.
"""

import re
from functools import lru_cache
from zlib import crc32

import pytest
from django.db import connection

CACHE_KEY = "watchkeeper/repeated-on-postgresql"
# Statements are the same if they differ only in numbers, or in the lengths of their lists.
_VARYING = re.compile(r"(\((%s, )*%s\),? ?)+|\d+|(%s, )+")


class NoteStatements:
    def __init__(self, config):
        self.config, self.tests = config, {}

    @pytest.fixture(autouse=True)
    def noted_statements(self, request):
        test, statements = request.node, []

        def note(execute, sql, *arguments):
            statements.append(_digest(sql))
            return execute(sql, *arguments)

        with connection.execute_wrapper(note):
            yield
        if test.get_closest_marker("database"):
            cost = 0 if test.get_closest_marker("postgresql") else len(statements) + 100
            test.user_properties.append(("sql", (cost, sorted(set(statements)))))

    def pytest_runtest_logreport(self, report):
        if noted := dict(report.user_properties).get("sql"):
            self.tests[report.nodeid] = noted[0], set(noted[1])

    def pytest_sessionfinish(self):
        if not hasattr(self.config, "workerinput"):
            self.config.cache.set(CACHE_KEY, covering(self.tests))


class RepeatChosen:
    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, config, items):
        yield
        if not (chosen := set(config.cache.get(CACHE_KEY, []))):
            raise pytest.UsageError("Run the tests with --note-sql first.")
        items[:] = [
            it for it in items if it.nodeid in chosen or it.get_closest_marker("postgresql")
        ]


def covering(tests):
    """Given each test's cost and statements, return a cheap set of tests that runs them all."""
    chosen = sorted(name for name, (cost, _) in tests.items() if not cost)
    covered = set().union(*(tests[name][1] for name in chosen))
    left = {name: statements for name, (_, statements) in sorted(tests.items())}
    while left := {name: new for name, its in left.items() if (new := its - covered)}:
        chosen.append(best := max(left, key=lambda name: len(left[name]) / tests[name][0]))
        covered = left[best]
    return chosen


@lru_cache(maxsize=2000)
def _digest(sql):
    return crc32(_VARYING.sub("", sql).encode())
