"""Generated messages: order never matters, every name does, and no text defeats the parser."""

import random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from collectors.policies.causes import cause_of
from collectors.policies.messages import olm
from collectors.policies.messages.compare import compare
from collectors.policies.messages.conflicts import explain_conflict
from collectors.policies.messages.meaning import clauses_of, count_meanings, fingerprint

# `{}` is a name or a version; `<or>`, `<and>` and `<,>` are lists with that last separator.
OLM_FORMS = [
    "subscription {} exists",
    "subscription {} requires {}",
    "subscription {} requires at least one of <or>",
    "<and> provide Kind ({}/{})",
    "<and> originate from package {}",
    "there can be only one provider of {} ({}/{})",
    "there can be only one operator from package {}",
    "clusterserviceversion {} exists and is not referenced by a subscription",
    "bundle {} is deprecated",
    "bundle {} requires an operator with package: {} and with version in range: >={}",
    "bundle {} requires an operator providing an API with group: {}, version: {}, kind: {}",
    'bundle {} requires an operator with constraint: "a, {}" and message: "b; \\"{}\\", c"',
    "no operators found from catalog {} in namespace {} referenced by subscription {}",
    "no operators found in channel {} of package {} in the catalog referenced by subscription {}",
    "no operators found matching the criteria of subscription {}",
    "{} is mandatory",
    "{} conflicts with {}",
]
SOLVER_FORMS = [
    "package {} permits at most 1 of <,>",
    "{} requires at least one of <,>",
    "{} is prohibited",
]
CONFIGURATION_FORMS = [
    "violation - {} [<,>] not found in namespace {}",
    "violation - {} [<,>] found but not as specified in namespaces: <,>",
    "notification - {} [<,>] was updated successfully",
    "violation - {} not found: [<,>] in namespace {} missing",
]
GRAMMARS = [
    (olm.MARKER, OLM_FORMS, ", ", ""),
    (
        f"NonCompliant; the spec is valid, {olm.MARKER}",
        OLM_FORMS,
        ", ",
        ", CatalogSource was found",
    ),
    (olm.MARKER, SOLVER_FORMS, "; ", ""),
    ("NonCompliant; ", CONFIGURATION_FORMS, "; ", ""),
    ("NonCompliant; ", ["warn - label {} is missing (on Pod {}/{})"], "; ", ""),
]
names = st.from_regex(r"[a-z][a-z0-9]{0,5}(\.v[0-9]\.[0-9])?", fullmatch=True)
seeded = settings(max_examples=100, deadline=None, database=None)


def write(grammar, forms, words, order, change=None):
    """A message, and how many names it holds. `change` numbers the one name to alter."""
    opening, _, separator, closing = grammar
    used = 0

    def name():
        nonlocal used
        used += 1
        return words[used % len(words)] + ("1" if used - 1 == change else "")

    clauses = []
    for form in forms:
        clause = form.format(*(name() for _ in range(form.count("{}"))))
        for slot, last in (("<or>", " or "), ("<and>", " and "), ("<,>", ", ")):
            while slot in clause:
                items = [name() for _ in range(2 + used % 3)]
                order.shuffle(items)
                clause = clause.replace(slot, ", ".join(items[:-1]) + last + items[-1], 1)
        clauses.append(clause)
    order.shuffle(clauses)
    return opening + separator.join(clauses) + closing, used


@st.composite
def messages(draw):
    grammar = draw(st.sampled_from(GRAMMARS))
    forms = draw(st.lists(st.sampled_from(grammar[1]), min_size=1, max_size=7))
    return grammar, forms, draw(st.lists(names, min_size=1, max_size=6))


@seed(10204)
@seeded
@given(messages(), st.integers())
def test_any_order_of_clauses_and_lists_keeps_the_meaning(message, shuffle):
    before, _ = write(*message, random.Random(0))
    after, _ = write(*message, random.Random(shuffle))
    one, other = fingerprint(before), fingerprint(after)
    assert cause_of(other, one) == ("repeat" if before == after else "reordered")
    assert count_meanings([one.meaning, other.meaning]) == 1
    assert {each.change for each in compare(before, after)} <= {"same", "moved", "reordered"}


@seed(10204)
@seeded
@given(messages(), st.integers())
def test_a_change_to_any_one_name_or_version_breaks_the_meaning(message, shuffle):
    before, used = write(*message, random.Random(0))
    one = fingerprint(before)
    for change in range(used):
        other = fingerprint(write(*message, random.Random(shuffle), change)[0])
        assert cause_of(other, one) == "changed"
        assert count_meanings([one.meaning, other.meaning]) == 2


FRAGMENTS = sorted({word for form in OLM_FORMS + SOLVER_FORMS for word in form.split()})
scraps = st.sampled_from(
    [*OLM_FORMS, *FRAGMENTS, ", ", "; ", " ", " and ", '"', "\\", "\n", olm.MARKER]
)


@seed(10204)
@settings(seeded, max_examples=500)
@given(st.lists(scraps | st.text(max_size=4), max_size=30).map("".join))
def test_the_olm_parser_accounts_for_every_word_of_any_text(text):
    clauses = olm.parse(olm.MARKER + text)

    def letters(words):
        return words.translate(str.maketrans("", "", ",; "))

    assert letters("".join(clause.text for clause in clauses)) == letters(olm.MARKER + text)
    assert all(explain_conflict(clauses))
    assert (
        cause_of(fingerprint(olm.MARKER + text), fingerprint(olm.MARKER + text + "x")) != "repeat"
    )


HOSTILE = [
    "a, ",
    "a and ",
    "subscription s requires at least one of a, ",
    "x requires at least one of ",
    "x permits at most 1 of a, b, ",
    'bundle b requires an operator \\", ',
    "a; ",
    "[a, ",
    "[a] in namespace b; ",
    "); warn - ",
    "checked at 12:00:",
    "1s",
    "1",
    " ",
    "request id ",
]


@pytest.mark.slow
@pytest.mark.parametrize("opening", [olm.MARKER, "violation - pods ", "warn - ", ""])
def test_a_long_hostile_message_is_read_to_its_end(opening):
    """At this length a quadratic rule would take minutes for each of them."""
    for unit in HOSTILE:
        text = opening + unit * (100_000 // len(unit))
        assert clauses_of(text + "end")[-1].text.endswith("end")
        assert not fingerprint(text).truncated
