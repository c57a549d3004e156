"""Scenarios for event-driven modules, beside every allowed pair of handlers."""

import csv
import json
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench import faults, pairs
from bench.context import Bench
from bench.markdown import paragraph, percent, table
from bench.process import output, run
from bench.units import REPOSITORY

IS_LONG = True
SAMPLES = ("editor", "chat", "menu")
CRITERIA = ("paths,def-use", "paths,def-use,boundary,mcdc", "paths,def-use,mutation")
DRAWN = 40


class Sample:
    def __init__(self, bench: Bench, name: str) -> None:
        self.bench, self.name, self.home = bench, name, REPOSITORY / "samples" / name
        self.directives = f'unit "{name}.c"\n' + (self.home / f"{name}.dtl").read_text().partition("\nscenario ")[0]
        self.prototypes = pairs.read_prototypes((self.home / f"{name}.h").read_text())
        self.graph = pairs.read_graph(self.directives, self.prototypes)
        with (REPOSITORY / "tests/bench/equivalent.tsv").open() as listing:
            rows = csv.DictReader(listing, delimiter="\t", quoting=csv.QUOTE_NONE)
            self.equivalent = {(row["function"], row["fault"]) for row in rows if row["sample"] == name}

    def new_table(self) -> Path:
        folder = self.bench.folder(self.name)
        for suffix in ("c", "h"):
            shutil.copy(self.home / f"{self.name}.{suffix}", folder)
        path = folder / f"{self.name}.dtl"
        path.write_text(self.directives)
        return path

    def generate(self, path: Path, criteria: str, *options: str) -> dict[str, Any]:
        command = [str(self.bench.dtlgen), f"{self.name}.c", "--criterion", criteria, "--report", "report.json"]
        run([*command, *options], path.parent)
        events: dict[str, Any] = json.loads((path.parent / "report.json").read_text())["tables"][0]["events"]
        return events

    def generated_row(self, criteria: str) -> list[object]:
        path = self.new_table()
        events = self.generate(path, criteria, "--record")
        return self.row(f"`{criteria}`", path, events, key="status")

    def baseline_row(self) -> list[object]:
        path = self.new_table()
        drawing = output([self.bench.dtlgen, f"{self.name}.c", "--graph"], path.parent)
        variables = re.findall(r'shape=ellipse, label="(.*)"', drawing)
        path.write_text(self.directives + pairs.write_pairs(self.graph, self.prototypes, variables))
        run([self.bench.dtl, "record"], path.parent)
        # A copy gets the scenarios that the pairs lack, and its report says what they had covered.
        copy = Path(shutil.copy(path, self.new_table()))
        return self.row("all pairs", path, self.generate(copy, CRITERIA[0]), key="was_covered")

    def row(self, label: str, path: Path, events: dict[str, Any], key: str) -> list[object]:
        def share(goals: list[dict[str, Any]]) -> str:
            possible = [goal for goal in goals if goal["status"] != "infeasible"]
            return percent(sum(goal[key] in ("covered", True) for goal in possible), len(possible))

        scenarios = [
            re.findall(r"^  (\w+)\(", text, re.MULTILINE) for text in path.read_text().split("\nscenario ")[1:]
        ]
        covered, goals = re.findall(
            r"(\d+) of (\d+) goals", output([self.bench.dtl, "test", "--coverage"], path.parent)
        )[0]
        seeded = faults.seed(self.bench.dtl, path, path.with_suffix(".c"))
        self.bench.has_failed |= any(fault.is_caught and self.is_equivalent(fault) for fault in seeded)
        seeded = [fault for fault in seeded if not self.is_equivalent(fault)]
        drawn = random.Random(1).sample(seeded, DRAWN)
        with ThreadPoolExecutor(self.bench.options.jobs) as pool:
            caught = sum(pool.map(lambda fault: faults.is_caught_when_compiled(self.bench.dtl, fault), drawn))
        return [
            self.name,
            label,
            len(scenarios),
            sum(map(len, scenarios)),
            sum(not self.graph.allows(calls) for calls in scenarios),
            percent(int(covered), int(goals)),
            share([goal for goal in events["paths"] if not goal["is_stand_in"]]),
            share(events["def_use"]),
            caught,
            f"{sum(fault.is_caught for fault in seeded)} of {len(seeded)}",
        ]

    def is_equivalent(self, fault: faults.Fault) -> bool:
        return (fault.function, fault.goal) in self.equivalent


def measure(bench: Bench) -> None:
    samples = [Sample(bench, name) for name in SAMPLES if not bench.options.only or name in bench.options.only]
    table(
        ["Sample", "Tests from", "Tests", "Calls", "Invalid", "Branches", "Paths", "Def-use"]
        + [f"Of {DRAWN} faults", "Of all faults"],
        (row for own in samples for row in (own.baseline_row(), *map(own.generated_row, CRITERIA))),
    )
    paragraph("The drawn faults are compiled with gcc; all faults are judged by `dtl mutate`.")
