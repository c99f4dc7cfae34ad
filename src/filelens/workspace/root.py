"""One served directory, held open, and followed when another directory takes its place."""

import os
import threading
from typing import TYPE_CHECKING

from filelens.errors import NotFound
from filelens.kernel.anchor import Anchor
from filelens.workspace.paths import as_directory, display, real
from filelens.workspace.rules.policy import Policy
from filelens.workspace.rules.scope import Scope
from filelens.workspace.settings import Settings

if TYPE_CHECKING:
    from filelens.workspace.catalog import Catalog


class Root:
    def __init__(self, anchor: Anchor, writable: bool, policy: Policy, settings: Settings) -> None:
        self.path = anchor.path
        self.directory = as_directory(self.path)
        self.writable = writable
        self.policy = policy
        self.settings = settings
        self._held = anchor, anchor.stat()
        self._catalog: Catalog | None = None
        self._lock = threading.Lock()

    @property
    def anchor(self) -> Anchor:
        return self._held[0]

    @property
    def catalog(self) -> Catalog:
        """Made on first use, so that a single command never loads it."""
        with self._lock:
            if self._catalog is None:
                from filelens.workspace.catalog import Catalog

                self._catalog = Catalog(self)
            return self._catalog

    def current(self) -> tuple[Anchor, os.stat_result]:
        """The directory that is at the root's path now. A link put there is not followed."""
        anchor, known = self._held
        try:
            status = os.lstat(self.path)
            if not os.path.samestat(status, known):
                anchor = Anchor(self.path)
                status = anchor.stat()
                if real(self.path) != self.path or not os.path.samestat(status, os.lstat(self.path)):
                    raise FileNotFoundError
                self._held = anchor, status
        except OSError:
            raise NotFound(
                f"The root {display(self.path)} is gone, or is no longer a directory that can be opened. "
                "Put it back, or restart the server with another."
            ) from None
        return anchor, status

    def scope(self, anchor: Anchor) -> Scope:
        """The rules in the root as they stand now."""
        return self.policy.inside(self.policy.above(self.directory), self.directory, anchor)

    def close(self) -> None:
        if self._catalog is not None:
            self._catalog.close()
