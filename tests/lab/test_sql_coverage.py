"""The tests that PostgreSQL repeats run every statement between them."""

from tests.lab.sql_coverage import covering


def test_the_marked_tests_come_first_and_then_the_cheapest_that_add_a_statement():
    tests = {
        "marked": (0, {1}),
        "marked too": (0, {1}),
        "adds nothing": (100, {1}),
        "costly": (900, {2, 3}),
        "cheap": (100, {1, 2}),
        "also cheap": (200, {2, 3}),
        "the only one": (5000, {1, 2, 4}),
    }
    assert covering(tests) == ["marked", "marked too", "also cheap", "the only one"]
