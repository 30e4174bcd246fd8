"""This module chooses the next step to suggest for a policy's current message."""

from collectors.policies.messages import olm
from collectors.policies.messages.conflicts import explain_conflict
from collectors.policies.messages.faults import fault_in
from collectors.policies.messages.meaning import clauses_of
from collectors.policies.states import State, split_state

_FIXES = {
    "refer to the Subscription": "Read the Subscription's conditions on the managed cluster.",
    "InstallPlanFailed": "Mend what the message names, then delete the failed InstallPlan.",
    "BundleUnpackFailed": "Check that the bundle's image can be pulled, then delete the failed "
    "unpack Job and its ConfigMap in the catalog's namespace.",
}


def fix_for(text: str) -> str:
    """Return the next step for a message that reports a violation."""
    if fix := next((fix for words, fix in _FIXES.items() if words in text), None):
        return fix
    if olm.MARKER in text:
        return explain_conflict(clauses_of(text))[1]
    if "CRD" in (fault := fault_in(text)):
        return "Install the operator that provides the CRD, or correct the kind in the policy."
    if fault:
        return "Correct the policy's template. Until then, nothing is checked."
    return "Change what the message names to match the policy, or correct the policy."


def advice_after_episode(text: str | None, *, is_unread: bool) -> tuple[str, str]:
    """Return an explanation and a next step for a policy that has changed since its episode.

    `text` is the policy's current message, or None if the policy is gone.
    """
    if is_unread:
        explanation = "The policy is no longer read, so this may still be going on."
        return explanation, "Check the cluster's namespaces, and what its role may list."
    if text is None:
        return "The policy has since been deleted.", "Nothing needs doing."
    state = split_state(text)[0]
    if state == State.COMPLIANT:
        return "The policy is now Compliant.", "Nothing needs doing."
    if state != State.NONCOMPLIANT:
        return f"The policy is now {state}.", "Read its latest message."
    detail = explain_conflict(clauses_of(text))[0] if olm.MARKER in text else fault_in(text)
    ending = f": {detail.rstrip('.')}." if detail else "."
    return f"The policy now reports something else{ending}", fix_for(text)
