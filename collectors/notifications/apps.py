"""This app registers the job that runs each rule, and the fleet file's `notifications` section."""

from django.apps import AppConfig


class NotificationsConfig(AppConfig):
    name = "collectors.notifications"

    def ready(self) -> None:
        from collectors.findings.signals import findings_changed
        from collectors.fleet.sections import Section, add_section
        from collectors.notifications.findings.tracking import note_finding_changes
        from collectors.notifications.fleet_file import apply_rules, read_rule
        from collectors.notifications.models import Rule
        from collectors.notifications.outbox import sweep_messages
        from collectors.notifications.running import run_rule
        from collectors.subjects import registry

        Rule.set_runner(run_rule)
        findings_changed.connect(note_finding_changes)
        registry.sweepers.append(sweep_messages)
        add_section(Section("notifications", read=read_rule, apply=apply_rules))
