"""A short seeded run of each fuzz target, without coverage or atheris."""

from importlib import import_module
from itertools import islice
from random import Random

import pytest
from randomtext import ROUNDS, SEED

from fuzz import TARGETS
from fuzz.inputs import mutations


@pytest.mark.parametrize("name", TARGETS)
def test_the_properties_hold(name, tmp_path):
    module, count = import_module(f"fuzz.{name}"), 800 * ROUNDS
    with module.target(tmp_path.resolve()) as check:
        reached = sum(map(check, islice(mutations(Random(SEED), module.SEEDS, module.WORDS), count)))
    assert reached > count / 20
