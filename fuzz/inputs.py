"""How a target reads its input: fields between separators, so that a mutation moves one and leaves the rest."""

from collections.abc import Iterator, Sequence
from random import Random

SEPARATOR = b"\x1e"


def joined(*parts: str | bytes) -> bytes:
    return SEPARATOR.join(part if isinstance(part, bytes) else part.encode() for part in parts)


def fields(data: bytes, count: int) -> list[bytes]:
    return (data.split(SEPARATOR, count - 1) + [b""] * count)[:count]


class Choices:
    """Spends one byte on each choice. Once they run out, it takes the first option."""

    def __init__(self, data: bytes) -> None:
        self._bytes = iter(data)

    def pick[T](self, options: Sequence[T]) -> T:
        return options[next(self._bytes, 0) % len(options)]

    def flag(self) -> bool:
        return self.pick((False, True))


def mutations(random: Random, seeds: Sequence[bytes], words: Sequence[bytes]) -> Iterator[bytes]:
    """The seeds, then endless variations on them: the blind stand-in for libFuzzer that the test suite uses."""
    yield from seeds
    while True:
        parts = random.choice(seeds).split(SEPARATOR)
        for _ in range(random.randint(1, 4)):
            part = parts[index := random.randrange(len(parts))]
            at = random.randint(0, len(part))
            new = random.choice(
                [b"", random.randbytes(1), random.randbytes(8) * (index == 0), *random.sample(words, 3)]
            )
            parts[index] = part[:at] + new + part[at + random.choice([0, 0, 1, 3]) :]
        yield SEPARATOR.join(parts)
