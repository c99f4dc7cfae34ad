"""Running tasks on shared threads and taking their results in order.

The caller works too, so a single task costs no hand-over, and a call makes progress however busy the pool is.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from queue import SimpleQueue
from threading import Lock, Thread

_AHEAD_PER_THREAD = 8


class _Task[T]:
    result: T

    def __init__(self, work: Callable[[], T]) -> None:
        self.work = work
        self.error: BaseException | None = None
        self.running = Lock()
        self.running.acquire()

    def run(self) -> None:
        try:
            self.result = self.work()
        except BaseException as error:
            self.error = error
        self.running.release()

    def outcome(self) -> T:
        with self.running:
            if self.error:
                raise self.error
            return self.result


def _run_next[T](waiting: deque[_Task[T]]) -> bool:
    try:
        task = waiting.popleft()
    except IndexError:
        return False
    task.run()
    return True


class _Pool:
    """Starts a thread whenever none is idle, so one slow call never holds up another's helpers."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._idle: deque[None] = deque()

    def submit(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)
        try:
            self._idle.pop()
        except IndexError:
            Thread(target=self._serve, name="filelens-worker", daemon=True).start()

    def _serve(self) -> None:
        while True:
            self._jobs.get()()
            self._idle.append(None)


_pool = _Pool()


def in_order[T](tasks: Iterable[Callable[[], T]], threads: int, ahead: int = 0) -> Generator[T]:
    """Yields each task's result, running at most `ahead` tasks past the one awaited.

    Closing the generator drops the tasks that have not begun.
    """
    if threads <= 1:
        yield from (task() for task in tasks)
        return
    ahead = ahead or threads * _AHEAD_PER_THREAD
    source = iter(tasks)
    begun: deque[_Task[T]] = deque()
    waiting: deque[_Task[T]] = deque()
    vacancies = deque([None] * (threads - 1))

    def assist() -> None:
        while _run_next(waiting):
            pass
        vacancies.append(None)

    def has_room() -> bool:
        """Tasks can be slow to come, so a result that is ready goes first unless the threads are running short."""
        return len(begun) < ahead and (len(waiting) < 2 * threads or begun[0].running.locked())

    try:
        while True:
            while has_room() and (work := next(source, None)):
                begun.append(task := _Task(work))
                waiting.append(task)
                if vacancies and len(begun) > 1:
                    vacancies.pop()
                    _pool.submit(assist)
            if not begun:
                return
            while begun[0].running.locked() and _run_next(waiting):
                pass
            yield begun.popleft().outcome()
    finally:
        waiting.clear()
