"""Chooses, from the runs that a match can be, what the kernel's SIMD pass should look for."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from math import prod

from filelens.kernel.records import CHAIN_CLASSES, CHAIN_NEEDLES, CHAIN_POSITIONS, Needle
from filelens.search.syntax import ASCII, Run, Step

MAX_NEEDLE_BYTES = 256

_HIGH = ASCII << 128
_FOLDED = [[Step(1 << byte) for byte in letter.encode()] for letter in "\u017f\u212a"]
_ADJACENT = (0, 1, 2)
# Probes that fire less often than this beat testing every position.
_RARE_ENOUGH = 1e-3
_NOT_WORTH_A_FILTER = 0.3

# Roughly how often each byte occurs in source code and prose, per thousand. Only speed depends on it.
_PER_THOUSAND = {
    b" ": 150,
    b"et": 55,
    b"_0rinsa": 38,
    b"\tocdl": 25,
    b"upmfx,ET": 16,
    b"()h;gb*=.-1/SRACIDN": 10,
    b'vywk>"2:LOMPF#': 6,
    b"{}'3468UGBH": 3,
    bytes(range(0xC0, 0x100)): 3,
}
_SHARES = [next((share for group, share in _PER_THOUSAND.items() if byte in group), 1) / 1000 for byte in range(256)]


@lru_cache(maxsize=1024)
def members(mask: int) -> bytes:
    found = bytearray()
    while mask:
        found.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return bytes(found)


@lru_cache(maxsize=1024)
def _share(mask: int) -> float:
    return min(1.0, sum(_SHARES[byte] for byte in members(mask)))


def _chance(steps: list[Step]) -> float:
    return prod(_share(step.mask) for step in steps if not step.loop)


def stretches(run: Run, usable: Callable[[Step], bool]) -> Iterator[list[Step]]:
    for keep, steps in groupby(run, key=lambda step: step is not None and usable(step)):
        if keep:
            yield [step for step in steps if step]


def _fixed_part(run: Run) -> list[Step]:
    parts = stretches(run, lambda step: not (step.loop or step.wide))
    return min((part[:MAX_NEEDLE_BYTES] for part in parts), key=_chance, default=[])


def _best_anchor(steps: list[Step], offsets: tuple[int, ...]) -> tuple[float, int]:
    """A probe that falls past the needle's end allows anything."""
    shares = [_share(step.mask) for step in steps] + [1.0] * offsets[2]
    return min((shares[at] * shares[at + offsets[1]] * shares[at + offsets[2]], at) for at in range(len(steps)))


def _probed(runs: list[Run]) -> tuple[float, tuple[Needle, ...], tuple[int, ...]]:
    parts = [_fixed_part(run) for run in runs]
    if not all(parts):
        return 1.0, (), ()
    offsets: tuple[int, ...] = _ADJACENT
    if len(parts) == 1 and len(part := parts[0]) > 3:
        rarest = sorted(sorted(range(len(part)), key=lambda at: _share(part[at].mask))[:3])
        offsets = tuple(at - rarest[0] for at in rarest)
    if any(step.folds for part in parts for step in part):
        parts += _FOLDED
    anchors = [_best_anchor(part, offsets) for part in parts]
    needles = (
        Needle(tuple(members(step.mask) for step in part), anchor=anchor)
        for part, (_, anchor) in zip(parts, anchors, strict=True)
    )
    return sum(chance for chance, _ in anchors[: len(runs)]), tuple(dict.fromkeys(needles)), offsets


def _without_outer_loops(steps: list[Step]) -> list[Step]:
    fixed = [at for at, step in enumerate(steps) if not step.loop]
    return steps[fixed[0] : fixed[-1] + 1] if fixed else []


def _chain_part(run: Run) -> list[Step]:
    parts = map(_without_outer_loops, stretches(run, lambda step: True))
    return min((_without_outer_loops(part[:CHAIN_POSITIONS]) for part in parts), key=_chance, default=[])


def _chained(runs: list[Run]) -> tuple[float, tuple[Needle, ...]]:
    parts = [_chain_part(run) for run in runs]
    if not all(parts):
        return 1.0, ()
    chance = sum(map(_chance, parts))
    # A character outside ASCII takes several bytes, so any line that holds one is left to the regex.
    if any(step.wide or step.folds or step.mask & _HIGH for part in parts for step in part):
        parts = [part for part in parts if all(step.mask & ASCII or step.loop for step in part)] + [[Step(_HIGH)]]
    needles = {
        Needle(
            tuple(members(step.mask or _HIGH) for step in part), sum(step.loop << at for at, step in enumerate(part))
        )
        for part in parts
    }
    if len(needles) > CHAIN_NEEDLES or len({kind for needle in needles for kind in needle.positions}) > CHAIN_CLASSES:
        return 1.0, ()
    return chance, tuple(sorted(needles))


def choose_needles(runs: list[Run], literal: bool) -> tuple[tuple[Needle, ...], tuple[int, ...]]:
    """The needles and probes of a Program. A literal always gets probes, if it has a byte to probe."""
    chance, needles, probes = _probed(runs)
    if needles and (literal or chance < _RARE_ENOUGH):
        return needles, probes
    chain_chance, chains = _chained(runs)
    if chains and chain_chance < min(chance / 2, _NOT_WORTH_A_FILTER):
        return chains, ()
    return (needles, probes) if chance < _NOT_WORTH_A_FILTER else ((), ())
