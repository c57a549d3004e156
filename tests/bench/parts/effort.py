"""Coverage against CPU time, at several levels of effort."""

from bench.context import Bench
from bench.markdown import paragraph, table
from bench.plot import Point, plot
from bench.units import stated_peers

IS_LONG = True
EFFORTS = (10, 30, 100, 300)
DEFAULT_EFFORT = 100
# Shares of the peers' full budget.
BUDGETS = (0.1, 1.0)


def measure(bench: Bench) -> None:
    ours, total = [], 0
    for effort in EFFORTS:
        scores = bench.scores(bench.corpus, *([] if effort == DEFAULT_EFFORT else ["--effort", str(effort)]))
        total = sum(score.total for score in scores)
        taken = sum(score.taken for score in scores)
        ours.append(Point(f"effort {effort}", sum(score.cost.cpu_s for score in scores), 100 * taken / total))

    if bench.options.stated_peers:
        runs = {"3 s, stated": stated_peers()}
    else:
        budgets = [share * bench.options.peer_seconds for share in BUDGETS]
        runs = {f"{seconds:g} s": bench.peers(seconds) for seconds in budgets}
    theirs = []
    for label, peers in runs.items():
        fuzzer = [peers[unit.name]["libfuzzer"] for unit in bench.corpus]
        theirs.append(Point(label, sum(s.cpu_s for s in fuzzer), 100 * sum(s.taken for s in fuzzer) / total))

    series = {"dtlgen": ours, "libFuzzer": theirs}
    table(
        ["Generator", "Budget per function", "CPU seconds", "Branches taken, %"],
        ([name, *point] for name, points in series.items() for point in points),
    )
    bench.options.plot.parent.mkdir(parents=True, exist_ok=True)
    bench.options.plot.write_text(plot(series))
    paragraph(f"![Branches taken against CPU time]({bench.options.plot.name})")
