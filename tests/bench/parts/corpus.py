"""Branches taken on the corpus."""

from bench.context import Bench
from bench.markdown import paragraph, percent, table
from bench.score import Score
from bench.units import PeerScore, stated_peers

ENGINES = {"random": "Random bytes", "klee": "KLEE", "libfuzzer": "libFuzzer", "union": "Union of the peers"}
# By a column's title, then by unit.
Columns = dict[str, dict[str, PeerScore]]


def peer_columns(bench: Bench) -> Columns:
    """What was measured, and the stated figures for what was not."""
    stated = stated_peers()
    measured = {} if bench.options.stated_peers else bench.peers(bench.options.peer_seconds)
    engines_run = set(next(iter(measured.values()), {}))
    if "klee" not in engines_run:
        engines_run.discard("union")
    columns = {}
    for engine, title in ENGINES.items():
        scores, note = (measured, "") if engine in engines_run else (stated, " (stated)")
        columns[title + note] = {unit.name: scores[unit.name][engine] for unit in bench.corpus}
    return columns


def line(label: str, scores: list[Score], columns: Columns) -> list[object]:
    total = sum(score.total for score in scores)
    return [
        label,
        total,
        percent(sum(score.taken for score in scores), total),
        sum(score.rows for score in scores),
        sum(score.cost.cpu_s for score in scores),
        *(percent(sum(column[score.unit.name].taken for score in scores), total) for column in columns.values()),
    ]


def note(score: Score) -> str:
    lines = " ".join(map(str, score.missed_lines[:10])) + (" ..." if score.missed_lines[10:] else "")
    return str(score.failure or lines)


def measure(bench: Bench) -> None:
    scores, columns = bench.scores(bench.corpus), peer_columns(bench)
    total = sum(score.total for score in scores)
    ours = {score.unit.name: PeerScore(score.taken, score.rows, score.cost.cpu_s) for score in scores}
    table(
        ["Generator", "Branches taken", "Rows or inputs", "CPU seconds"],
        (
            [
                title,
                percent(sum(score.taken for score in column.values()), total),
                sum(score.inputs for score in column.values()) or "",
                sum(score.cpu_s for score in column.values()) or "",
            ]
            for title, column in ({"dtlgen": ours} | columns).items()
        ),
    )
    paragraph("Our CPU time includes compiling and replaying; the peers' does not.")

    header = ["Branches", "dtlgen", "Rows", "CPU seconds", *columns]
    kinds = sorted({score.unit.kind for score in scores})
    table(["Kind", *header], (line(kind, [s for s in scores if s.unit.kind == kind], columns) for kind in kinds))
    table(["Unit", *header, "Missed on lines"], ([*line(s.unit.name, [s], columns), note(s)] for s in scores))
