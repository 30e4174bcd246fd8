"""This module finds a context in a kubeconfig, and refuses a pasted one that is unsafe."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from collectors.formats import safeyaml
from collectors.formats.decoding import Object, dig, objects_at, text_at

_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_HIDDEN = ("REDACTED", "DATA+OMITTED")
_INLINE = "Paste the output of `kubectl config view --minify --flatten`."
_ON_SERVER = "Put the kubeconfig on the server and use `watchkeeper connect`, or paste a token."
_UNSAFE = {
    "exec": f"would run a command on the server. {_ON_SERVER}",
    "auth-provider": f"can run a command or call another host. {_ON_SERVER}",
    **dict.fromkeys(_FILE_KEYS, f"would read a file on the server. {_INLINE}"),
    "tokenFile": "would read a file on the server. Give the token itself, as `token`.",
}


class KubeconfigError(ValueError):
    pass


@dataclass(frozen=True)
class Context:
    """A context is a cluster and a user in a kubeconfig's terms. Every credential becomes one."""

    cluster: Object
    user: Object = field(repr=False)
    # The server is a hub's cluster proxy, which words its own errors.
    is_hub_proxy: bool = False

    @property
    def server(self) -> str:
        return text_at(self.cluster, "server").rstrip("/")

    @property
    def verifies_tls(self) -> bool:
        return not self.cluster.get("insecure-skip-tls-verify")

    @property
    def can_renew_credentials(self) -> bool:
        """Return whether they come from a plugin or a file, which may have newer ones by now."""
        return any(key in self.user for key in ("exec", "auth-provider", *_FILE_KEYS))

    def as_kubeconfig(self, name: str) -> Object:
        return {
            "clusters": [{"name": name, "cluster": self.cluster}],
            "users": [{"name": name, "user": self.user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }


class Kubeconfig:
    def __init__(self, documents: list[Object]) -> None:
        """As in kubectl, the first document to give a name or a current context wins."""
        self.current = next(filter(None, (text_at(d, "current-context") for d in documents)), "")
        self.contexts = _by_name(documents, "context")
        self.clusters = _by_name(documents, "cluster")
        self.users = _by_name(documents, "user")

    @classmethod
    def pasted(cls, text: str) -> "Kubeconfig":
        document = _parse(text, "The kubeconfig")
        for kind, name, entry in _entries(document):
            for key, why in _UNSAFE.items():
                if key in entry:
                    raise KubeconfigError(f"`{key}` in {kind} “{name}” {why}")
        return cls([document])

    @classmethod
    def on_server(cls, paths: str) -> "Kubeconfig":
        """Read and merge a list of files in the form of KUBECONFIG. Some may be absent."""
        files = [Path(path) for path in paths.split(os.pathsep) if Path(path).exists()]
        if not files:
            raise KubeconfigError(f"There is no kubeconfig at {paths}.")
        return _merged(*((file, _bytes_of(file)) for file in files))

    def context(self, name: str = "") -> Context:
        name = self.choose(name)
        cluster, user = (text_at(self.contexts[name], key) for key in ("cluster", "user"))
        if user and user not in self.users:
            raise KubeconfigError(f"Context “{name}” names a user, “{user}”, that isn't there.")
        context = Context(self.clusters.get(cluster, {}), self.users.get(user, {}))
        if not context.server.startswith(("https://", "http://")):
            raise KubeconfigError(f"Context “{name}” has no cluster with an http(s) `server`.")
        if "@" in context.server or len(context.server) > 500:
            raise KubeconfigError(f"The `server` of “{name}” has a password in it, or is too long.")
        if any(value in _HIDDEN for value in (*context.cluster.values(), *context.user.values())):
            raise KubeconfigError(f"kubectl has hidden the secrets of “{name}”. {_INLINE}")
        if any(key == "as" or key.startswith("as-") for key in context.user):
            raise KubeconfigError(f"User “{user}” impersonates another, which isn't supported.")
        return context

    def choose(self, name: str = "") -> str:
        """Return the name given, or else the current context's, or else the only context's."""
        name = (
            name or self.current or (next(iter(self.contexts)) if len(self.contexts) == 1 else "")
        )
        if name not in self.contexts:
            problem = f"no context “{name}”" if name else "no current context"
            known = ", ".join(self.contexts) or "none"
            raise KubeconfigError(f"The kubeconfig has {problem}. Its contexts: {known}.")
        return name


def server_paths(given: str | None = None) -> str:
    """Return the absolute paths of the server's kubeconfig, found as kubectl finds it."""
    paths = given or os.environ.get("KUBECONFIG") or "~/.kube/config"
    return os.pathsep.join(
        str(Path(path).expanduser().absolute()) for path in paths.split(os.pathsep) if path
    )


def _parse(text: str | bytes, title: str) -> Object:
    try:
        document = safeyaml.load(text) or {}
    except safeyaml.YAMLError as error:
        # Only the message about an alias quotes the text, which could be a secret.
        problem = "quote a value that starts with *" if "*" in error.problem else error.problem
        raise KubeconfigError(f"{title} isn't valid YAML: line {error.line}: {problem}") from None
    if not isinstance(document, dict):
        raise KubeconfigError(f"{title} isn't a mapping with clusters, users and contexts.")
    return document


def _bytes_of(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise KubeconfigError(f"{file} can't be read: {error.strerror}.") from None


@lru_cache(maxsize=256)
def _merged(*files: tuple[Path, bytes]) -> Kubeconfig:
    """This is cached, as every poll of every cluster in the file would parse it again."""
    return Kubeconfig([_with_absolute_paths(file, data) for file, data in files])


def _with_absolute_paths(file: Path, data: bytes) -> Object:
    """Parse a kubeconfig and resolve its paths, which are relative to its folder."""
    document = _parse(data, str(file))
    for _, _, entry in _entries(document):
        for key in _FILE_KEYS:
            if path := text_at(entry, key):
                entry[key] = str(file.parent / path)
        if os.sep in (command := text_at(entry, "exec", "command")):
            entry["exec"]["command"] = str(file.parent / command)
    return document


def _entries(document: Object) -> Iterator[tuple[str, str, Object]]:
    for kind in ("cluster", "user", "context"):
        for item in objects_at(document, f"{kind}s"):
            entry = dig(item, kind)
            yield kind, str(item.get("name", "")), entry if isinstance(entry, dict) else {}


def _by_name(documents: list[Object], wanted: str) -> dict[str, Object]:
    named: dict[str, Object] = {}
    for document in documents:
        for kind, name, entry in _entries(document):
            if kind == wanted:
                named.setdefault(name, entry)
    return named
