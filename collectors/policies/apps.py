from django.apps import AppConfig


class PoliciesConfig(AppConfig):
    name = "collectors.policies"

    def ready(self) -> None:
        from collectors.policies import judge, kinds, prune, sources
        from collectors.subjects.registry import Subject, register

        register(
            Subject(
                name="policies",
                title="Policies",
                column="Policies",
                position=30,
                judge=judge.judge,
                collectors=sources.SOURCES,
                settings=["EPISODE_THRESHOLDS"],
                file_kinds=kinds.FILE_KINDS,
                pruners=[prune.prune],
            )
        )
