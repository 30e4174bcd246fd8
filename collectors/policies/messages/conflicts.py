"""This module explains an OLM conflict in plain words, and says how to resolve it."""

import re

from collectors.policies.messages.clauses import Clause

# Each row has a clause's pattern, its meaning and the next step. The first match is used.
_CONFLICTS = [
    (
        r"clusterserviceversion (\S+) exists and is not referenced by a subscription",
        "{0} is installed, but no Subscription owns it, so it blocks every version that the "
        "Subscription could install.",
        "Delete the ClusterServiceVersion {0}, and OLM installs the operator afresh.",
    ),
    (
        r"no operators found from catalog (\S+) in namespace (\S+) .* subscription (\S+)",
        "Subscription {2} uses the catalog {1}/{0}, which offers no operators.",
        "Check that the CatalogSource {1}/{0} exists and that its pod is ready.",
    ),
    (
        r"no operators found (.+?)(?: in the catalog referenced by| of) subscription (\S+)",
        "The catalog has no operator {0} for Subscription {1}.",
        "Correct the package, channel or startingCSV of {1}, or mirror what it asks for.",
    ),
    (
        r"bundle (\S+) requires an operator (.+)",
        "{0} needs an operator {1}, and none can be installed beside it.",
        "Add a catalog that offers that operator, or remove what conflicts with it.",
    ),
    (
        r"bundle (\S+) is deprecated",
        "The only candidate, {0}, is deprecated.",
        "Move the Subscription to a channel that is still supported.",
    ),
]


def explain_conflict(clauses: list[Clause]) -> tuple[str, str]:
    """Return what the conflict is, and what to do about it."""
    for pattern, meaning, step in _CONFLICTS:
        for clause in clauses:
            if len(clause.text) < 1000 and (match := re.fullmatch(pattern, clause.text)):
                return meaning.format(*match.groups()), step.format(*match.groups())
    step = "Remove or change one of the Subscriptions in that namespace."
    for clause in clauses:
        if clause.rule:
            bundles = sorted({bundle.rpartition("/")[2] for bundle in clause.lists[0]})
            return f"Only one of {', '.join(bundles[:10])} can be installed.", step
    return "OLM can't satisfy all the Subscriptions in the namespace at once.", step
