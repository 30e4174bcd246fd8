"""The checker runs the rules on manifests, for `lint`, the stored findings and the paste page."""
