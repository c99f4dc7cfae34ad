"""Fuzz targets: each has SEEDS, WORDS to mutate them with, and a context manager `target(directory)`.

That gives a function of some bytes, which asserts the target's properties and says whether the input got as far as
the main one.
"""

TARGETS = ("planner", "rules", "cursors", "paths", "kernel")
