"""This app registers the job that assesses clusters, and the retention of findings."""

from django.apps import AppConfig


class FindingsConfig(AppConfig):
    name = "collectors.findings"

    def ready(self) -> None:
        from collectors.findings import receivers  # noqa: F401 - importing them connects them
        from collectors.findings.assessing import run_assessor
        from collectors.findings.models import Assessor
        from collectors.findings.prune import prune_findings
        from collectors.subjects import registry

        Assessor.set_runner(run_assessor)
        registry.pruners.append(prune_findings)
