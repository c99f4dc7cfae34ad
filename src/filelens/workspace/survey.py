"""A fresh view of everything visible below one directory, from the catalog or from a walk of its own."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from filelens.kernel import kernel
from filelens.workspace.walk import Folder, Skipped, Walk

if TYPE_CHECKING:
    from filelens.kernel.protocol import Targets
    from filelens.kernel.records import Grams
    from filelens.workspace.root import Root


class Survey(ABC):
    """Where a walk is still to be done, each method raises Cancelled once the survey's stop is set."""

    def __init__(self, root: Root, prefix: bytes) -> None:
        self.root = root
        self.prefix = prefix
        """The directory, relative to the root: empty, or ending in `/`."""

    @abstractmethod
    def tree(self) -> Folder: ...

    @abstractmethod
    def targets(self, start: bytes = b"", grams: Grams | None = None, with_binary: bool = True) -> Iterator[Targets]:
        """The files from the root-relative path `start` on, in path order, less those that an index rules out."""

    @abstractmethod
    def skipped(self) -> Skipped:
        """Never waits: of a walk that is under way, it counts the part that is done."""


class CatalogSurvey(Survey):
    def __init__(self, root: Root, folder: Folder) -> None:
        super().__init__(root, folder.path)
        self._folder = folder

    def tree(self) -> Folder:
        return self._folder

    def targets(self, start: bytes = b"", grams: Grams | None = None, with_binary: bool = True) -> Iterator[Targets]:
        yield self.root.catalog.table.targets(self.prefix, start, grams, with_binary)

    def skipped(self) -> Skipped:
        return self.root.catalog.skipped(self._folder)


class WalkSurvey(Survey):
    def __init__(self, root: Root, walk: Walk) -> None:
        super().__init__(root, walk.top.path)
        self._walk = walk

    def tree(self) -> Folder:
        return self._walk.finish()

    def targets(self, start: bytes = b"", grams: Grams | None = None, with_binary: bool = True) -> Iterator[Targets]:
        return map(kernel.Targets, self._walk.files(start))

    def skipped(self) -> Skipped:
        return self._walk.top.skipped()
