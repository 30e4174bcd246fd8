from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from collectors.kubelet.syntax.quantities import (
    SECOND,
    exact_bytes,
    parse_cpu_set,
    parse_duration,
    parse_percentage,
    parse_quantity,
    rough_amount,
)
from collectors.kubelet.syntax.suggestions import duration_fix, quantity_fix

PARSERS = parse_quantity, parse_duration, parse_percentage, parse_cpu_set
PIECES = [*"0123456789.+-eE%, _\n", "Ki", "Mi", "Ei", "m", "n", "k", "G", "s", "ms", "h", "µs", "٣"]
NEAR_MISSES = st.lists(st.sampled_from([*PIECES, "9" * 30]), max_size=12).map("".join)
fuzz = settings(max_examples=300, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("500m", Fraction(1, 2)),
        ("1.5Gi", 3 * 2**29),
        ("1G", 10**9),
        ("+1e3", 1000),
        ("1E", 10**18),
        ("-.5k", -500),
        ("1e-20", Fraction(1, 10**9)),
        ("Mi", 0),
    ],
)
def test_quantities(text, value):
    assert parse_quantity(text) == value


@pytest.mark.parametrize(
    "text", ["", "1GB", "1K", "1gi", "1 Gi", "1e", "1,5Gi", "Ei", "1Gi\n", "٣"]
)
def test_what_is_no_quantity(text):
    with pytest.raises(ValueError, match="is not a quantity"):
        parse_quantity(text)


@pytest.mark.parametrize(
    ("text", "seconds"), [("0", 0), ("1h30m", 5400), ("-1.5m", -90), ("+.5h", 1800), ("2000ms", 2)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds * SECOND


@pytest.mark.parametrize(
    "text", ["", "5", "00", "1d", "s", ".s", "1s ", "--1s", "1.2.3s", "2562048h"]
)
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("fix", "typed", "wanted"),
    [
        (quantity_fix, "1GB", "1Gi"),
        (quantity_fix, "512 MiB", "512Mi"),
        (duration_fix, 30, "30s"),
        (duration_fix, "2d", "48h"),
        (duration_fix, "5 minutes", "5m"),
    ],
)
def test_a_slip_gets_the_value_that_was_meant(fix, typed, wanted):
    assert fix(typed) == f"Write {wanted}."


@pytest.mark.parametrize("typed", ["500 ms", "500 millis", "2 months"])
def test_an_unclear_unit_is_not_guessed(typed):
    assert "such as" in duration_fix(typed)


@seed(1)
@fuzz
@given(NEAR_MISSES | st.text())
def test_any_text_gives_a_value_or_an_error_that_quotes_it(text):
    for parse in PARSERS:
        try:
            parse(text)
        except ValueError as error:
            message = str(error)
        else:
            continue
        assert message.startswith(repr(text))


def test_huge_input_is_never_expanded():
    assert 10**100 < parse_quantity("1e999999999999") < 10**1000
    assert parse_cpu_set("0-999999999999999999") == [range(10**18)]
    for parse in PARSERS:
        with pytest.raises(ValueError, match="is not a"):
            parse("9" * 1_000_000 + "%")


@seed(2)
@fuzz
@given(st.integers(0, 2**63), st.sampled_from([1, 2**10, 2**20, 2**30]))
def test_a_written_size_reads_back_the_same(count, unit):
    assert parse_quantity(exact_bytes(Fraction(count * unit))) == count * unit


@seed(3)
@fuzz
@given(st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(["h", "m", "s"])), min_size=1))
def test_a_duration_is_the_sum_of_its_terms(terms):
    terms = terms[:20]
    seconds = sum(count * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in terms)
    assert parse_duration("".join(f"{count}{unit}" for count, unit in terms)) == seconds * SECOND


@seed(4)
@fuzz
@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 8))))
def test_a_cpu_set_holds_each_cpu_once(spans):
    parsed = parse_cpu_set(",".join(f"{first}-{first + more}" for first, more in spans))
    wanted = {cpu for first, more in spans for cpu in range(first, first + more + 1)}
    assert [cpu for cpus in parsed for cpu in cpus] == sorted(wanted)


@seed(5)
@fuzz
@given(NEAR_MISSES)
def test_any_quantity_can_be_shown_briefly(text):
    amount = Fraction(0)
    with suppress(ValueError):
        amount = abs(parse_quantity(text))
    assert len(rough_amount(amount, "memory")) < 12
