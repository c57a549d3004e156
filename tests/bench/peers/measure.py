"""Scores the engines on units."""

import shutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from bench.peers import klee, libfuzzer, random_bytes
from bench.peers.objects import build_support
from bench.peers.subject import Subject
from bench.units import PeerScore, Unit

# Gives an engine's inputs for one function, and the CPU seconds that they cost.
Generate = Callable[[Subject, int, float], tuple[list[bytes], float]]


def measure_unit(unit: Unit, root: Path, seconds: float) -> dict[str, PeerScore]:
    subject = Subject(unit, unit.folder(root), root / "support")
    libfuzzer.build(subject)
    engines: dict[str, Generate] = {"random": random_bytes.generate, "libfuzzer": libfuzzer.generate}
    if shutil.which("klee"):
        klee.build(subject)
        engines["klee"] = klee.generate

    scores, union = {}, set()
    for name, generate in engines.items():
        (subject.folder / "coverage.gcda").unlink(missing_ok=True)
        score = scores[name] = PeerScore()
        for index in subject.targets:
            inputs, used = generate(subject, index, seconds)
            clean = subject.replay("asan", index, list(dict.fromkeys(inputs)))
            score.inputs += len(subject.replay("coverage", index, clean))
            score.cpu_s += used
        taken = {position for position, branch in enumerate(subject.branches()) if branch.is_taken}
        score.taken = len(taken)
        union |= taken
    return scores | {"union": PeerScore(len(union))}


def measure_peers(units: list[Unit], root: Path, seconds: float, jobs: int) -> dict[str, dict[str, PeerScore]]:
    """Each engine's score on each unit, with so many CPU seconds per function. KLEE runs only if it is on the PATH."""
    build_support(root / "support")
    with ProcessPoolExecutor(jobs) as pool:
        scores = pool.map(partial(measure_unit, root=root, seconds=seconds), units)
        return {unit.name: score for unit, score in zip(units, scores, strict=True)}
