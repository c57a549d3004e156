"""What the parts share: the options, scratch folders, and runs that several of them read."""

import shlex
import sys
import tempfile
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from bench import units
from bench.score import Score, score_unit
from bench.units import PeerScore, Unit


class Bench:
    def __init__(self, options: Namespace, root: Path) -> None:
        self.options, self.root = options, root
        self.programs: Path = options.bin.resolve()
        self.dtlgen, self.dtlc, self.dtl = (self.programs / name for name in ("dtlgen", "dtlc", "dtl"))
        self.has_failed = False
        self._scores: dict[tuple[tuple[Unit, ...], tuple[str, ...]], list[Score]] = {}
        self._peers: dict[float, dict[str, dict[str, PeerScore]]] = {}

    def folder(self, name: str) -> Path:
        """A new, empty folder."""
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.root))

    def chosen(self, candidates: list[Unit]) -> list[Unit]:
        """The units that `--only` and `--limit` leave. A limit takes an even spread."""
        only, limit = self.options.only, self.options.limit
        named = [unit for unit in candidates if not only or {unit.name, unit.kind} & set(only)]
        if not named:
            sys.exit(f"no unit or kind is called {' or '.join(only)}")
        return units.spread(named, limit or len(named))

    @cached_property
    def corpus(self) -> list[Unit]:
        return self.chosen(units.corpus())

    def scores(self, chosen: list[Unit], *options: str) -> list[Score]:
        """The units' scores with these options for dtlgen. Each is measured once."""
        key = (tuple(chosen), options)
        if key not in self._scores:
            root, all_options = self.folder("score"), [*options, *shlex.split(self.options.gen)]

            def score(unit: Unit) -> Score:
                result = score_unit(unit, root, self.programs, all_options, self.options.hang_seconds)
                print(f"{unit.name}: {result.failure or f'{result.taken}/{result.total}'}", file=sys.stderr)
                self.has_failed |= result.failure is not None
                return result

            with ThreadPoolExecutor(self.options.jobs) as pool:
                self._scores[key] = list(pool.map(score, chosen))
        return self._scores[key]

    def peers(self, seconds: float) -> dict[str, dict[str, PeerScore]]:
        """The peers' scores on the corpus, by unit and engine, measured once."""
        # Imported late, so that the other parts run without libclang.
        from bench.peers.measure import measure_peers

        if seconds not in self._peers:
            print(f"running the peers for {seconds:g} s per function", file=sys.stderr)
            self._peers[seconds] = measure_peers(self.corpus, self.folder("peers"), seconds, self.options.jobs)
        return self._peers[seconds]
