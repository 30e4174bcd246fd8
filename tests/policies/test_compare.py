from collectors.policies.messages.compare import compare
from collectors.policies.messages.meaning import clauses_of
from tests.policies.objects import acm_10204_pair, conflict


def changes(before, after):
    return [(each.change, (each.after or each.before).text) for each in compare(before, after)]


def test_clauses_are_moved_added_or_removed():
    a, b, c, d, e = (f"node {name} is full" for name in "abcde")
    assert changes("; ".join([a, b, c, d]), "; ".join([c, a, b, e])) == [
        ("removed", d),
        ("moved", c),
        ("same", a),
        ("same", b),
        ("added", e),
    ]


def test_a_list_that_changed_names_the_items():
    edited = [
        each for each in compare(conflict(), conflict(version="v2.0.0")) if each.change != "same"
    ]
    assert [each.change for each in edited] == ["edited", "edited"]
    assert edited[0].items_added == ["shelf/market/stable/ledger.v2.0.0"]
    assert edited[0].items_removed == ["shelf/market/stable/ledger.v1.4.0"]


def test_the_acm_10204_pair_differs_in_one_equivalent_clause():
    found = [change for change, _ in changes(*acm_10204_pair()) if change != "same"]
    assert found == ["equivalent"]


def test_one_rule_with_another_package_is_not_called_equivalent():
    text = "constraints not satisfiable: a and b originate from package "
    assert changes(text + "p", text + "q")[-1][0] == "edited"


def test_a_clause_with_a_new_time_is_volatile():
    assert changes("down as of 12:00:00", "down as of 12:00:05") == [
        ("volatile", "down as of 12:00:05")
    ]


def test_a_clause_is_shown_as_words_and_lists():
    (clause,) = clauses_of("NonCompliant; violation - pods [b, a] found in namespaces: x, y")
    assert clause.pieces == [
        ("violation - pods [", ("b", "a")),
        ("] found in namespaces: ", ("x", "y")),
        ("", ()),
    ]
