"""Keeps each root's index built, in the background: after start-up and after searches, and never otherwise."""

import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from filelens.errors import FilelensError
from filelens.kernel import kernel
from filelens.workspace.threads import in_order

if TYPE_CHECKING:
    from filelens.kernel.protocol import Stop
    from filelens.search.rows import Tally
    from filelens.workspace.root import Root
    from filelens.workspace.workspace import Workspace

INDEX_FROM_FILES = 1000
INDEX_FROM_BYTES = 32 << 20
"""A tree with fewer files is indexed once a search has had to read this much of it."""

_GATHER_SECONDS = 0.1
_POLL_SECONDS = 0.02
_SLICE_SECONDS = 0.25
_PATIENCE_SECONDS = 0.5
_HEAD_START_SECONDS = 0.2
_SWEEP_SECONDS = 5.0
# How old a change must be before a stamp can vouch for the file: events cover the gap where there are any.
_SETTLE_SECONDS = {"inotify": 0.05, "sweep": 2.5}

_heavy: weakref.WeakSet[Root] = weakref.WeakSet()


def _is_covered(root: Root) -> bool:
    large = len(root.catalog.table) >= INDEX_FROM_FILES or root in _heavy
    return kernel.NATIVE and root.settings.index and large


def _list_new(roots: list[Root], stop: Stop) -> None:
    for root in roots:
        # The next call on the root goes on from a stop, or meets the same failure and reports it.
        with suppress(FilelensError, OSError):
            # Before anything is indexed, bringing the index up to date costs nothing. Later it takes a sweep.
            if not root.catalog.table.state().indexed:
                root.catalog.refresh(stop, contents=True)


class _Indexer:
    """A workspace's builder. Its thread lives only while there is something to do."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = weakref.ref(workspace)
        self._swept = time.monotonic()
        self._state = threading.Lock()
        self._searches = 0
        self._wanted = self._running = False
        self._slice = kernel.Stop()

    def wake(self, delay: float) -> None:
        with self._state:
            self._wanted = True
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, args=(delay,), name="filelens-index", daemon=True).start()

    def search_began(self) -> None:
        with self._state:
            self._searches += 1
            self._slice.set()

    def search_ended(self, root: Root) -> None:
        with self._state:
            self._searches -= 1
        if _is_covered(root) and (self._sweep_is_due() or root.catalog.table.state().waiting):
            self.wake(_GATHER_SECONDS)

    def _sweep_is_due(self) -> bool:
        return time.monotonic() >= self._swept + _SWEEP_SECONDS

    def _run(self, delay: float) -> None:
        try:
            while True:
                time.sleep(delay)
                with self._state:
                    asked, self._wanted = self._wanted, False
                again = self._tend(asked)
                with self._state:
                    self._running = self._wanted or (asked and again > 0)
                    if not self._running:
                        return
                    delay = _GATHER_SECONDS if self._wanted else again
        except BaseException:
            self._running = False
            raise

    def _tend(self, asked: bool) -> float:
        """Returns how soon the files that had changed too lately can be indexed; 0 if there are none."""
        workspace, again = self._workspace(), 0.0
        roots = workspace.roots if workspace else []
        _list_new(roots, kernel.Stop())
        if unwatched := [root for root in roots if root.catalog.defers_watching]:
            self._start_watching(unwatched)
        roots = [root for root in roots if _is_covered(root)]
        if asked and self._sweep_is_due():
            began = time.monotonic()
            for root in roots:
                root.catalog.sweep()
            # However large the tree, sweeps take no more than a twentieth of one core.
            self._swept = time.monotonic() + max(0.0, 20 * (time.monotonic() - began) - _SWEEP_SECONDS)
        for root in roots:
            if root.catalog.table.state().waiting:
                self._build(root, sum(other.catalog.table.state().memory for other in roots if other is not root))
                if root.catalog.table.state().waiting:
                    again = max(again, _SETTLE_SECONDS[root.catalog.mode])
        return again

    def _start_watching(self, roots: list[Root]) -> None:
        """After the first search, if one is under way and ends soon."""
        patience = kernel.Stop(_PATIENCE_SECONDS)
        while self._searches and not patience.is_set():
            time.sleep(_POLL_SECONDS)
        for root in roots:
            root.catalog.defers_watching = False
        _list_new(roots, kernel.Stop())

    def _build(self, root: Root, spent_elsewhere: int) -> None:
        finished, last_whole_slice = False, time.monotonic()
        while not finished and (workspace := self._workspace()) and root in workspace.roots:
            began = time.monotonic()
            # Searches come first, but not for ever: those that come back to back most need an index.
            overdue = began > last_whole_slice + _PATIENCE_SECONDS
            stop = kernel.Stop(_SLICE_SECONDS)
            with self._state:
                must_wait = self._searches and not overdue
                self._slice = self._slice if overdue else stop
            if must_wait:
                time.sleep(_POLL_SECONDS)
                continue
            threads = max(1, root.settings.threads // 2) if overdue else root.settings.threads
            settled_ns = time.time_ns() - int(_SETTLE_SECONDS[root.catalog.mode] * 1e9)
            work = partial(root.catalog.table.index_some, root.anchor, settled_ns, stop, spent_elsewhere)
            finished = any(list(in_order([work] * threads, threads)))
            if time.monotonic() - began > _SLICE_SECONDS / 2:
                last_whole_slice = time.monotonic()


_indexers: weakref.WeakKeyDictionary[Workspace, _Indexer] = weakref.WeakKeyDictionary()


def _indexer(workspace: Workspace) -> _Indexer:
    return _indexers.get(workspace) or _indexers.setdefault(workspace, _Indexer(workspace))


def start_listing(workspace: Workspace) -> None:
    """A head start for the first call, before `start_indexing`. It slows start-up, so it is brief on any tree."""
    for root in workspace.roots:
        root.catalog.defers_watching = True
    work = partial(_list_new, workspace.roots, kernel.Stop(_HEAD_START_SECONDS))
    threading.Thread(target=work, name="filelens-list", daemon=True).start()


def start_indexing(workspace: Workspace) -> None:
    """Lists every root and then indexes it. Returns at once, and may be called again when the roots change."""
    # The pause lets a client's handshake through first: the build takes every core.
    _indexer(workspace).wake(_GATHER_SECONDS)


@contextmanager
def searching(workspace: Workspace, root: Root, tally: Tally | None = None) -> Iterator[None]:
    """The build gives way meanwhile, and afterwards takes in whatever the search found changed."""
    if not (kernel.NATIVE and workspace.settings.resident and workspace.settings.index):
        yield
        return
    indexer = _indexer(workspace)
    indexer.search_began()
    try:
        yield
    finally:
        if tally and tally.scanned_bytes >= INDEX_FROM_BYTES:
            _heavy.add(root)
        indexer.search_ended(root)


def describe_index(root: Root) -> dict[str, str | int]:
    state = root.catalog.table.state()
    if not root.settings.resident or not root.settings.index:
        name = "off"
    elif not kernel.NATIVE:
        name = "none (pure Python)"
    elif not _is_covered(root):
        name = "not needed (small tree)" if state.files else "no files listed yet"
    else:
        name = "building" if state.waiting else "ready"
    return {
        "index": name,
        "files": state.files,
        "indexedFiles": state.indexed,
        "indexBytes": state.memory,
        "freshness": root.catalog.mode,
    }
