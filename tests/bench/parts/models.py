"""Scenarios from models: how many each property needs, and which faults they catch."""

import csv
import json
import re
import shutil
from pathlib import Path

from bench.context import Bench
from bench.markdown import percent, table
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


def mutation_row(bench: Bench, sample: str) -> list[object]:
    """What the generated scenarios catch, without any that a person wrote."""
    folder = copy_of(bench, sample)
    path = folder / f"{sample}.dtl"
    blocks = [block for block in path.read_text().split("\n\n") if 'scenario "' not in block or "@model" in block]
    path.write_text("\n\n".join(blocks))
    output([bench.dtl, "mutate", path.name, "--report", "faults.json"], folder)
    report = json.loads((folder / "faults.json").read_text())
    caught, seeded = report["caught"], report["seeded"]
    return [sample, sum("@model" in block for block in blocks), seeded, caught, percent(caught, seeded)]


def measure(bench: Bench) -> None:
    with (REPOSITORY / "tests/statechart/faults.tsv").open() as faults:
        rows = [property_row(bench, fault) for fault in csv.DictReader(faults, delimiter="\t")]
    table(["Sample", "Property", "Its scenarios", "Whole machine", "Catches its fault"], rows)
    table(["Sample", "Scenarios", "Faults", "Caught", "Share"], [mutation_row(bench, sample) for sample in SAMPLES])
