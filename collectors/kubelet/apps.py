from django.apps import AppConfig


class KubeletApp(AppConfig):
    name = "collectors.kubelet"

    def ready(self) -> None:
        from collectors.kubelet import judge, sources
        from collectors.subjects.registry import Subject, register

        register(
            Subject(
                name="kubelet",
                title="Kubelet",
                column="Kubelet configs",
                position=40,
                judge=judge.judge,
                collectors=[sources.SOURCE],
                also_reads=["version"],
                file_kinds=sources.FILE_KINDS,
            )
        )
