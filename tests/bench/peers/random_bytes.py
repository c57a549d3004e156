"""Random bytes as an engine: the floor that any generator must clear."""

import random

from bench.peers.subject import Subject

INPUTS = 1000


def generate(subject: Subject, index: int, _seconds: float) -> tuple[list[bytes], float]:
    generator = random.Random(subject.names[index])
    return [generator.randbytes(subject.input_sizes[index]) for _ in range(INPUTS)], 0.0
