"""The C files that are measured, and the figures stated for the peers on them."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bench.process import run

CORPUS = Path(__file__).resolve().parent / "corpus"
REPOSITORY = CORPUS.parents[2]
CASES = REPOSITORY / "tests/cases"
CACHE = REPOSITORY / "target/bench/corpus"

Item = TypeVar("Item")


@dataclass(frozen=True)
class Unit:
    name: str
    kind: str
    source: Path
    cflags: tuple[str, ...] = ()

    def folder(self, root: Path) -> Path:
        """A new folder for what is made from this unit."""
        folder = root / f"{self.kind}-{self.name}"
        folder.mkdir(parents=True)
        return folder


@dataclass
class PeerScore:
    taken: int = 0
    inputs: int = 0
    cpu_s: float = 0.0


def spread(items: list[Item], most: int) -> list[Item]:
    """At most so many of the items, at even distances."""
    count = min(most, len(items))
    return [items[position * len(items) // count] for position in range(count)]


def read_table(name: str) -> list[dict[str, str]]:
    with (CORPUS / name).open(newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


def listed_unit(row: dict[str, str]) -> Unit:
    cflags = tuple(flag.replace("@CACHE@", str(CACHE)) for flag in row["cflags"].split())
    return Unit(row["name"], row["kind"], (CACHE / row["source"]).resolve(), cflags)


def corpus() -> list[Unit]:
    run([CORPUS / "unpack", CACHE])
    return [listed_unit(row) for row in read_table("units.tsv")]


def unpack_unseen() -> None:
    for script in ("unpack", "unpack-unseen"):
        run([CORPUS / script, CACHE])


def unseen() -> list[Unit]:
    """More files from the same packages."""
    unpack_unseen()
    return [listed_unit(row) for row in read_table("unseen.tsv")]


def cases(*kinds: str) -> list[Unit]:
    return [Unit(source.stem, kind, source) for kind in kinds for source in sorted((CASES / kind).glob("*.c"))]


def stated_peers() -> dict[str, dict[str, PeerScore]]:
    """One earlier run, at 3 CPU seconds per function: libFuzzer of clang 14; KLEE 3.2 with Z3 4.13.4."""
    return {
        row["name"]: {
            "random": PeerScore(int(row["random"])),
            "union": PeerScore(int(row["best_union"])),
            **{
                engine: PeerScore(int(row[engine]), int(row[f"{engine}_inputs"]), float(row[f"{engine}_cpu_s"]))
                for engine in ("libfuzzer", "klee")
            },
        }
        for row in read_table("stated.tsv")
    }
