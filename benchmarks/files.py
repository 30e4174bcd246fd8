"""These benchmarks time `ingest` on many events, a big audit log and a flood of policy statuses."""

import json
import random
import uuid
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from shutil import rmtree

from benchmarks.events import events, namespaces
from benchmarks.measure import Cost, Yardstick, by_turns, cost_of, report
from collectors.formats.decoding import Object
from tests.lab.product import Product
from tests.policies import objects as policies
from tests.removals import made

AUDIT_BYTES = 2 * 10**9
STATUS_CHANGES = 150_000


def many_events(folder: Path) -> None:
    small, large = by_turns(*(ingesting(write_events(folder, it)) for it in (50_000, 500_000)))
    each = large.seconds / 500_000 * 10**6, small.seconds / 50_000 * 10**6
    report(
        "Ingest of 500,000 events, time for each",
        each[0],
        1.5 * each[1],
        "µs",
        "1.5 times 50,000's",
    )
    report("The same, memory", large.megabytes, 1.25 * small.megabytes, "MB", "1.25 times 50,000's")


def audit_log(folder: Path) -> None:
    file = write_audit_log(folder)
    fields = "[.user.username, .verb, .requestURI] | @tsv"
    pipeline = f"grep -F k8s.io/removed-release \"$0\" | jq -r '{fields}' | sort | uniq -c"
    by_hand, cost = by_turns(partial(cost_of, ["sh", "-c", pipeline, file]), ingesting(file))
    file.unlink()
    report("A 2 GB audit log, time", cost.seconds, 3 * by_hand.seconds, "s", "3 times grep and jq")
    report("The same, memory", cost.megabytes, 250, "MB")


def policy_flood(yardstick: Yardstick, folder: Path) -> None:
    file, k = write_policy_flood(folder), yardstick()
    [cost] = by_turns(ingesting(file))
    report("150,000 policy status changes", cost.seconds, 6 * k, "s", "6 K")


def write_events(folder: Path, number: int) -> Path:
    made = events(number, datetime.now(UTC), timedelta(hours=number / 50_000))
    return _write(folder / f"{number}.jsonl", made)


def write_audit_log(folder: Path) -> Path:
    file, rng, start = folder / "audit.log", random.Random(0), datetime.now(UTC) - timedelta(days=1)
    users = [f"system:serviceaccount:{namespace}:app" for namespace in namespaces()]
    allowed = {
        "authorization.k8s.io/decision": "allow",
        "authorization.k8s.io/reason": 'RBAC: allowed by RoleBinding "app" of Role "app"',
    }
    doomed = {**allowed, "k8s.io/deprecated": "true", "k8s.io/removed-release": "1.26"}
    with file.open("w") as log:
        while (size := log.tell()) < AUDIT_BYTES:
            at = start + timedelta(days=size / AUDIT_BYTES)
            for number in range(100):
                api, notes = (made.PODS, allowed) if number else (made.FLOWS, doomed)
                line = made.audit_event(
                    api, rng.choice(users), at, name=f"item-{rng.randrange(40)}"
                )
                line |= {"auditID": str(uuid.UUID(int=rng.getrandbits(128))), "annotations": notes}
                line |= {"sourceIPs": ["10.0.0.7"], "responseStatus": {"metadata": {}, "code": 200}}
                print(json.dumps(line, separators=(",", ":")), file=log)
    return file


def write_policy_flood(folder: Path) -> Path:
    """Of 500 replicas, a third reword one conflict, a third flip, and a third keep changing."""
    rounds, messages = (
        STATUS_CHANGES // 500,
        [
            lambda turn: policies.conflict(turn, version=f"v1.{4 + turn // 100}.0"),
            lambda turn: (policies.GOOD, policies.BAD, policies.FIXED)[turn % 3],
            lambda turn: f"NonCompliant; violation - pods [job-{turn}] not found in namespace shop",
        ],
    )
    histories = [[(policies.at(7 * turn), say(turn)) for turn in range(rounds)] for say in messages]
    statuses = (
        policies.policy(
            histories[n % 3][max(0, turn - 9) : turn + 1], f"ops.p{n % 25}", f"c{n // 25}"
        )
        for turn in range(rounds)
        for n in range(500)
    )
    return _write(folder / "policies.jsonl", statuses)


def _write(file: Path, items: Iterable[Object]) -> Path:
    with file.open("w") as lines:
        lines.writelines(json.dumps(item) + "\n" for item in items)
    return file


def ingesting(file: Path, program: Path | None = None) -> Callable[[], Cost]:
    """Return an action that reads the file into a new database."""

    def run() -> Cost:
        product = Product(file.parent / "ingest", program, pristine=bool(program))
        product.run("token", "admin")
        command = [product.program, "ingest", "--cluster", "c", "--cluster-version", "1.25", file]
        cost = cost_of(command, product.environment)
        rmtree(product.folder)
        return cost

    return run
