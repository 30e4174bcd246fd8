"""`python -m benchmarks [NAME...]` measures K, and then the named benchmarks or all of them."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import files, fleet, pages, polling
from benchmarks.measure import Cost

WITHOUT_SERVER: dict[str, Callable[[Cost, Path], None]] = {
    "pages": pages.on_sqlite,
    "ingest": lambda _, folder: files.many_events(folder),
    "audit": lambda _, folder: files.audit_log(folder),
    "policies": files.policy_flood,
    "fleet": fleet.many_clusters,
    "postgresql": pages.on_postgresql,
}
FILLED = ("pages", "postgresql")


def main() -> None:
    known = ["poll", *WITHOUT_SERVER]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(known))
    parser.add_argument("--keep", type=Path, help="keep the filled databases here, to reuse")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no benchmark {unknown.pop()}")
    names = options.names or known
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        folder.chmod(0o711)  # PostgreSQL may run as another user
        with polling.full_server(folder / "kube") as kube:
            k = polling.yardstick(kube)
            print(f"K is {k.seconds:.1f} s and {k.megabytes:,.0f} MB.\n")
            print("| Work | Measured | Target | |\n|---|---|---|---|", flush=True)
            if "poll" in names:
                polling.first_poll(kube, k, folder)
                polling.later_poll(kube, folder)
        for name in names:
            if name in WITHOUT_SERVER:
                WITHOUT_SERVER[name](k, (name in FILLED and options.keep) or folder)


main()
