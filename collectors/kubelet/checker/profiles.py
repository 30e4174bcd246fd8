"""This checks the kubelet settings in a PerformanceProfile."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from collectors.formats.decoding import dig, text_at
from collectors.formats.labels import labels_at
from collectors.formats.releases import Minor
from collectors.kubelet.checker.admission import NO_POOL
from collectors.kubelet.checker.configs import check_alone
from collectors.kubelet.checker.rule_runner import VALIDATION, RuleRunner
from collectors.kubelet.config.decoding import Decoded
from collectors.kubelet.config.profile import ANNOTATION, FROM_SPEC, ProfileConfig
from collectors.kubelet.pools.merging import merged_settings
from collectors.kubelet.pools.node import Node
from collectors.kubelet.rules.capacity import Placement
from collectors.kubelet.syntax.formatting import as_json
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import Reader
from collectors.manifests.report import Effect, ManifestFinding, Report
from collectors.manifests.templating import PLACEHOLDER, mask_json, templated_fields
from collectors.manifests.wrappers.embedded import documents_at

PROFILE = "performance.openshift.io", "PerformanceProfile"

# The operator's webhook applies these to the profile's own fields.
_SPEC_RULES = [
    replace(rule, effect=Effect.REFUSED)
    for rule in VALIDATION
    if rule.name in ("cpu-set", "unknown-value")
]


def check_profile(profile: Manifest, release: Minor, nodes: Sequence[Node]) -> Report:
    report, annotation = Report(), profile.part(ANNOTATION, {})
    try:
        annotation = _parsed_annotation(profile) or annotation
    except (ValueError, RecursionError) as error:
        message = f"The operator can't read this annotation: {error}."
        fix = 'Write a JSON object, such as {"maxPods": 500}.'
        report.findings.append(
            profile.finding(ANNOTATION, "not-json", Effect.REFUSED, message, fix)
        )
    config = ProfileConfig(annotation, release, profile.body)
    wanted = labels_at(profile.body, "spec", "nodeSelector").items()
    selected = [node for node in nodes if wanted and wanted <= node.labels.items()]
    placement = Placement(merged_settings([config], release, NO_POOL), "its pool", selected)
    is_partial = profile.context.may_be_partial and not dig(profile.body, "spec", "cpu")
    report.extend(check_alone(config, placement, is_partial=is_partial))
    overridden = list(_overridden(config))
    lost = {annotation.field_name(config.inner.paths.get((it,), (it,))) for it in config.imposed}
    report.findings = [it for it in report.findings if it.field not in lost] + overridden
    own = RuleRunner(profile, Decoded(paths={(name,): path for name, path in FROM_SPEC.items()}))
    report.findings += own.apply(_SPEC_RULES, placement.settings).findings
    report.findings += own.check_capacity(placement).findings
    return report


def _parsed_annotation(profile: Manifest) -> Manifest | None:
    text = text_at(profile.body, *ANNOTATION)
    if dig(profile.body, *ANNOTATION) is None:
        return None
    if profile.context.is_templated(ANNOTATION):
        text = mask_json(text)
    elif placeholder := PLACEHOLDER.search(text):
        raise ValueError(f"{placeholder[0]} starts a template that wasn't rendered")
    if not isinstance(json.loads(text), dict):
        raise ValueError("it is not an object")
    annotation = documents_at(profile, ANNOTATION, text, Reader(profile.file))[0]
    return annotation.with_templated(templated_fields(annotation.body))


def _overridden(config: ProfileConfig) -> Iterator[ManifestFinding]:
    for name, value in config.imposed.items():
        if config.inner.values.get(name, value) != value:
            message = f"The node tuning operator sets {name} to {as_json(value)}."
            fix = f"Set {'.'.join(FROM_SPEC[name])} instead." if name in FROM_SPEC else "Remove it."
            path = config.inner.paths[name,]
            yield config.manifest.finding(path, "overridden", Effect.IGNORED, message, fix)
