"""The algorithms of `dtl minimize`, on the corpus and on a large matrix."""

import json
import random
from pathlib import Path
from typing import Any

from bench.context import Bench
from bench.markdown import paragraph, percent, table
from bench.process import run

IS_LONG = True
ALGORITHMS = ("exact", "greedy", "hgs", "gre", "delayed-greedy", "genetic")
# The large matrix: each row takes some cases of some switches.
ROWS, SWITCHES, CASES, CASES_PER_ROW = 10_000, 100, 100, 12


def minimize(bench: Bench, folder: Path, *options: str) -> dict[str, Any]:
    run([bench.dtl, "minimize", "t.dtl", "--stats", "--report", "minimize.json", *options], folder)
    report: dict[str, Any] = json.loads((folder / "minimize.json").read_text())
    return report


def write_large_project(folder: Path) -> None:
    cases = "".join(f"case {case}: return;\n" for case in range(1, CASES))
    switches = [f"static void part_{number}(int key) {{ switch (key) {{\n{cases}}} }}\n" for number in range(SWITCHES)]
    parts = ", ".join(f"part_{number}" for number in range(SWITCHES))
    (folder / "t.c").write_text(
        f"{''.join(switches)}static void (*const parts[])(int) = {{ {parts} }};\n"
        f"void visit(const int *keys) {{ for (int i = 0; i < {CASES_PER_ROW}; i++)\n"
        f"parts[keys[i] / {CASES}](keys[i] % {CASES}); }}\n"
    )
    choice = random.Random(1)
    rows = (f"  {choice.sample(range(SWITCHES * CASES), CASES_PER_ROW)} => ?\n" for _ in range(ROWS))
    (folder / "t.dtl").write_text('visit:\n  exclude because "only the switches count"\n' + "".join(rows))


def measure(bench: Bench) -> None:
    scores = bench.scores(bench.corpus, "--criterion", "branch,mutation")
    results = {name: [minimize(bench, score.folder, "--algorithm", name) for score in scores] for name in ALGORITHMS}
    sizes = ([report["rows_after"] for report in reports] for reports in zip(*results.values(), strict=True))
    bench.has_failed |= any(exact > min(others) for exact, *others in sizes)
    results["exact --max-fault-loss 0"] = [minimize(bench, score.folder, "--max-fault-loss", "0") for score in scores]
    rows, caught = (sum(report[key] for report in results["exact"]) for key in ("rows_before", "faults_before"))
    paragraph(f"The tables from `--criterion branch,mutation` have {rows:,} tests, which catch {caught:,} faults.")
    table(
        ["Algorithm", "Tests left", "Faults still caught", "Proved minimal", "Seconds", "For the slowest table"],
        (
            [
                f"`{name}`",
                sum(report["rows_after"] for report in reports),
                percent(sum(report["faults_after"] for report in reports), caught),
                f"{sum(report['minimal'] for report in reports)} of {len(reports)}",
                sum(report["seconds"] for report in reports),
                max(report["seconds"] for report in reports),
            ]
            for name, reports in results.items()
        ),
    )

    folder = bench.folder("matrix")
    write_large_project(folder)
    large = minimize(bench, folder, "--write")
    is_valid = minimize(bench, folder, "--algorithm", "greedy")["goals"] == large["goals"]
    bench.has_failed |= not is_valid
    table(
        ["Rows", "Goals", "Rows left", "Lower bound", "Keeps every goal", "Seconds"],
        [[*(large[key] for key in ("rows_before", "goals", "rows_after", "lower_bound")), is_valid, large["seconds"]]],
    )
    paragraph("Seconds are those of choosing the rows, after they were run.")
