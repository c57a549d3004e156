"""Scenarios from models: how many each property needs, and which faults they catch."""

import csv
import re
import shutil
from pathlib import Path

from bench.context import Bench
from bench.markdown import table
from bench.process import StepFailed, output
from bench.units import REPOSITORY

SAMPLES = ("account", "thruster", "coffee")


def copy_of(bench: Bench, sample: str) -> Path:
    folder = bench.folder(sample)
    for suffix in ("c", "dtl"):
        shutil.copy(REPOSITORY / "samples" / sample / f"{sample}.{suffix}", folder)
    return folder


def passes(bench: Bench, folder: Path, title: str) -> bool:
    try:
        output([bench.dtl, "test", "--filter", f"{title}: *"], folder)
    except StepFailed:
        return False
    return True


def property_row(bench: Bench, fault: dict[str, str]) -> list[object]:
    sample, title = fault["sample"], fault["property"]
    folder = copy_of(bench, sample)
    unit = folder / f"{sample}.c"
    summary = output([bench.dtlgen, unit.name, "--models-only"], folder)
    counts = re.search(rf'"{re.escape(title)}": holds, (\d+) .*: (\d+)\)', summary)
    if counts is None or not passes(bench, folder, title):
        raise StepFailed(f"{sample}: '{title}' does not hold of the correct code")
    unit.write_text(unit.read_text().replace(fault["correct"], fault["faulty"]))
    return [sample, title, int(counts[1]), int(counts[2]), not passes(bench, folder, title)]


def measure(bench: Bench) -> None:
    with (REPOSITORY / "tests/model/faults.tsv").open() as faults:
        rows = [property_row(bench, fault) for fault in csv.DictReader(faults, delimiter="\t")]
    table(["Sample", "Property", "Its scenarios", "Whole machine", "Catches its fault"], rows)
