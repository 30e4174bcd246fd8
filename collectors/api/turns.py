"""The polls of one visit run in threads that take turns, so that only their waits overlap.

One thread runs at a time, and gives up its turn only inside `waiting()`. So the threads can share
one database connection and one `Cluster`, and a collector needs no lock.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import DEFAULT_DB_ALIAS, connections

from collectors.storage.database import release_connection

MOST_SIDE_BY_SIDE = 8

# The callers limit their own tasks. This pool only saves starting a thread for each.
_threads = ThreadPoolExecutor(10_000, thread_name_prefix="poll")


class _Turn:
    """This is the right to run, and to use the database connection of the thread that made it."""

    def __init__(self) -> None:
        self.database = connections[DEFAULT_DB_ALIAS]
        self._outer_transactions = len(self.database.atomic_blocks)
        self._held, self._next_in_line = threading.Lock(), threading.Lock()

    def take(self) -> None:
        # With one lock, a thread that waits only briefly would take its turn straight back.
        with self._next_in_line:
            self._held.acquire()

    def give_up(self) -> None:
        self._held.release()

    @property
    def is_in_transaction(self) -> bool:
        return len(self.database.atomic_blocks) > self._outer_transactions


class Task:
    """A task is busy from its start until it ends, or says that it will mostly wait from now on."""

    def __init__(self, news: threading.Condition) -> None:
        self.is_busy, self.is_done = True, False
        self.error: BaseException | None = None
        self._news = news

    def report(self, *, is_done: bool) -> None:
        with self._news:
            self.is_busy, self.is_done = False, is_done
            self._news.notify()


class _ThisThread(threading.local):
    turn: _Turn | None = None
    task: Task | None = None
    is_waiting = False


_this = _ThisThread()


class TaskGroup:
    """The thread that has the turn starts tasks through this, and waits for them."""

    def __init__(self, turn: _Turn) -> None:
        self.tasks: list[Task] = []
        self._turn, self._news = turn, threading.Condition()

    @property
    def busy(self) -> int:
        return sum(task.is_busy for task in self.tasks)

    @property
    def running(self) -> int:
        return sum(not task.is_done for task in self.tasks)

    def start(self, function: Callable[[], object]) -> Task:
        self.tasks.append(task := Task(self._news))
        _threads.submit(self._run, task, function)
        return task

    def wait_until(self, check: Callable[[], object], seconds: float | None = None) -> None:
        if not check():
            with waiting(), self._news:
                self._news.wait_for(check, seconds)

    def raise_error(self) -> None:
        """Raise the error of the first task that has failed, if any has."""
        for task in self.tasks:
            if task.error:
                raise task.error

    def _run(self, task: Task, function: Callable[[], object]) -> None:
        self._turn.take()
        _this.turn, _this.task = self._turn, task
        connections[DEFAULT_DB_ALIAS] = self._turn.database
        try:
            function()
        except BaseException as error:
            task.error = error
        finally:
            del connections[DEFAULT_DB_ALIAS]
            _this.turn = _this.task = None
            task.report(is_done=True)
            self._turn.give_up()


@contextmanager
def task_group() -> Iterator[TaskGroup]:
    """Yield a group whose tasks take turns with this thread. The block ends when all have ended."""
    with _having_a_turn() as turn:
        group = TaskGroup(turn)
        try:
            yield group
        finally:
            group.wait_until(lambda: not group.running)


@contextmanager
def waiting() -> Iterator[None]:
    """Let the other threads run during this block, which must make no query."""
    turn = _this.turn
    if _this.is_waiting or (turn and turn.is_in_transaction):
        yield
        return
    release_connection()
    _this.is_waiting = True
    if turn:
        turn.give_up()
    try:
        yield
    finally:
        if turn:
            turn.take()
        _this.is_waiting = False


def step_aside() -> None:
    """Say that this task will mostly wait from now on, so that the next one may start."""
    if _this.task and _this.task.is_busy:
        _this.task.report(is_done=False)


def side_by_side(functions: Iterable[Callable[[], object]]) -> None:
    """Call the functions in order, but start the next as soon as one waits for a watch.

    After one has raised an error, no more are started, and that error is raised at the end.
    """
    functions = list(functions)
    if len(functions) == 1:
        functions[0]()
        return
    with task_group() as group:
        for function in functions:
            if any(task.error for task in group.tasks):
                break
            group.start(function)
            group.wait_until(lambda: not group.busy and group.running < MOST_SIDE_BY_SIDE)
        if group.running:
            step_aside()
    group.raise_error()


@contextmanager
def _having_a_turn() -> Iterator[_Turn]:
    if _this.turn:
        yield _this.turn
        return
    _this.turn = turn = _Turn()
    turn.take()
    turn.database.inc_thread_sharing()
    try:
        yield turn
    finally:
        turn.database.dec_thread_sharing()
        _this.turn = None
