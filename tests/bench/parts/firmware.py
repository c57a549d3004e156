"""Real firmware with its own compiler, in an emulator."""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench import units
from bench.context import Bench
from bench.markdown import percent, table
from bench.process import run
from bench.units import Unit

ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
LEAST_SHARE = 0.95


class Result(NamedTuple):
    covered: int
    not_reached: int
    unreachable: int
    passed: int
    left_out: int
    cpu_s: float


def ubertooth() -> list[Unit]:
    own = [unit for unit in units.corpus() if unit.name.startswith("ub_")]
    return [Unit(unit.name, "ubertooth", unit.source, ("-mcpu=cortex-m3", "-mthumb", *unit.cflags)) for unit in own]


def arduino() -> list[Unit]:
    flags = ("-mmcu=atmega328p", "-DF_CPU=16000000L", f"-I{ARDUINO}/cores/arduino", f"-I{ARDUINO}/variants/standard")
    sources = sorted(source for folder in ("cores", "libraries") for source in (ARDUINO / folder).rglob("*.c"))
    return [Unit(source.stem, "arduino", source, flags) for source in sources]


def try_unit(bench: Bench, compiler: str, unit: Unit) -> Result:
    """A row that fails makes `dtl test` fail, and with it this part."""
    folder = bench.folder(unit.name)
    options = ["-o", "t.dtl", "--record", "--report", "t.json", "--jobs", "1", "--", *unit.cflags]
    generation = run(["env", f"CC={compiler}", bench.dtlgen, unit.source, *options], folder)
    report = json.loads((folder / "t.json").read_text())
    passed = re.findall(r"(\d+) passed", run([bench.dtl, "test", "t.dtl"], folder).output)[-1]
    goals = Counter(goal["status"] for goal in report["goals"])
    return Result(
        goals["covered"],
        goals["not-reached"],
        goals["unreachable"],
        int(passed),
        report["mismatches"],
        generation.cpu_s,
    )


def measure(bench: Bench) -> None:
    rows = []
    for name, compiler, own in (("Ubertooth", "arm-none-eabi-gcc", ubertooth()), ("Arduino", "avr-gcc", arduino())):
        with ThreadPoolExecutor(bench.options.jobs) as pool:
            total = Result(*map(sum, zip(*pool.map(partial(try_unit, bench, compiler), own), strict=True)))
        goals = total.covered + total.not_reached
        bench.has_failed |= total.covered < LEAST_SHARE * goals
        rows.append([name, compiler, len(own), goals, percent(total.covered, goals), *total[2:]])
    table(["Code", "Compiler", "Files", "Goals", "Covered", "Unreachable", "Rows passed", "Left out", "CPU s"], rows)
