"""This subject is the upgrade checklist. It stands above the other subjects, and may use them."""
