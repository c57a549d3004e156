"""Attacks on every goal that is called unreachable."""

import json
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from bench import units
from bench.context import Bench
from bench.markdown import table
from bench.process import StepFailed
from bench.score import Branch, Score, branches, generate

IS_LONG = True
HIGH_EFFORT = "1000"
# By unit and line, model-labelled: only undefined behaviour gets there, of a kind that the sanitizers miss.
FAR_INDEX = "every entry of the two tables has a case, and an index far past them skips AddressSanitizer's red zone"
UNDEFINED = {("stb_image_write", 1109): FAR_INDEX, ("stb_image_write", 1118): FAR_INDEX}

Goal = dict[str, Any]


@dataclass
class Attack:
    fallen: list[str] = field(default_factory=list)
    # Why libFuzzer could not be run on the unit, if it could not.
    obstacle: str = ""
    excused: list[str] = field(default_factory=list)


def claims(score: Score) -> list[Goal]:
    return [goal for goal in score.report.get("goals", []) if goal["status"] == "unreachable"]


def place(goal: Goal) -> tuple[int, int, str]:
    return goal["line"], goal["column"], goal["text"]


def covered(goals: list[Goal]) -> Counter[tuple[int, int, str]]:
    return Counter(place(goal) for goal in goals if goal["status"] == "covered")


def search_harder(score: Score, programs: Path) -> list[str]:
    folder = score.unit.folder(score.folder / "harder")
    names = sorted({goal["function"] for goal in claims(score)})
    options = ["--effort", HIGH_EFFORT, "--jobs", "1", "--timeout", "20", "--report", "t.json"]
    generate(score.unit, folder, programs, [*options, *(f"--function={name}" for name in names)])
    # Counted, because the goals of one use of a macro may share a place and a text.
    gained = covered(json.loads((folder / "t.json").read_text())["goals"]) - covered(score.report["goals"])
    others = Counter(place(goal) for goal in score.report["goals"] if goal["status"] == "not-reached")
    fallen = [goal for goal in claims(score) if gained[place(goal)] > others[place(goal)]]
    return [f"line {goal['line']}: a row reaches `{goal['text']}`" for goal in fallen]


def taken(all_branches: list[Branch]) -> set[tuple[str, int, int]]:
    """Each as its function, its line and its position on that line."""
    seen: Counter[int] = Counter()
    found = set()
    for branch in all_branches:
        seen[branch.line] += 1
        if branch.is_taken:
            found.add((branch.function, branch.line, seen[branch.line]))
    return found


def fuzz(score: Score, support: Path, seconds: float) -> list[int]:
    """The lines where libFuzzer takes a branch that no row takes, and only a claim can be the reason."""
    # Imported late, so that the other parts run without libclang.
    from bench.peers import libfuzzer
    from bench.peers.subject import Subject

    subject = Subject(score.unit, score.unit.folder(score.folder / "fuzzed"), support)
    libfuzzer.build(subject)
    subject.build_replayer("undefined", "asan", "-fsanitize=address,undefined", "-fsanitize-undefined-trap-on-error")
    names = {goal["function"] for goal in claims(score)}
    for index in (index for index in subject.targets if subject.names[index] in names):
        inputs, _ = libfuzzer.generate(subject, index, seconds)
        subject.replay("coverage", index, subject.replay("undefined", index, list(dict.fromkeys(inputs))))
    new = taken(subject.branches()) - taken(branches(score.unit.source, score.folder / "covered.gcno"))

    def is_claimed(function: str, line: int) -> bool:
        open_goals = [
            goal for goal in score.report["goals"] if goal["function"] == function and goal["status"] != "covered"
        ]
        # gcov may put a branch on another line of its condition.
        nearest = min((abs(goal["line"] - line) for goal in open_goals), default=0)
        return {goal["status"] for goal in open_goals if abs(goal["line"] - line) == nearest} == {"unreachable"}

    return sorted({line for function, line, _ in new if is_claimed(function, line)})


def attack(score: Score, programs: Path, support: Path, seconds: float) -> Attack:
    fallen = search_harder(score, programs)
    try:
        reasons = {line: UNDEFINED.get((score.unit.name, line)) for line in fuzz(score, support, seconds)}
    except StepFailed as failure:
        return Attack(fallen, str(failure))
    fallen += [f"line {line}: libFuzzer takes a branch" for line, reason in reasons.items() if not reason]
    return Attack(fallen, excused=[f"line {line} is excused: {reason}" for line, reason in reasons.items() if reason])


def measure(bench: Bench) -> None:
    from bench.peers.objects import build_support

    sets = {"corpus": bench.scores(bench.corpus), "unseen": bench.scores(bench.chosen(units.unseen()))}
    support = bench.folder("proofs") / "support"
    build_support(support)
    run = partial(attack, programs=bench.programs, support=support, seconds=bench.options.peer_seconds)
    rows, notes = [], []
    for name, scores in sets.items():
        claiming = [score for score in scores if claims(score)]
        with ProcessPoolExecutor(bench.options.jobs) as pool:
            results = list(zip(claiming, pool.map(run, claiming), strict=True))
        fuzzed = sum(len(claims(score)) for score, own in results if not own.obstacle)
        total = sum(len(claims(score)) for score in claiming)
        rows.append([name, len(claiming), total, fuzzed, sum(len(own.fallen) for _, own in results)])
        for score, own in results:
            notes += [[score.unit.name, note] for note in [*own.fallen, *own.excused, own.obstacle] if note]
        bench.has_failed |= any(own.fallen for _, own in results)
    table(["Files", "With a claim", "Goals called unreachable", "Of those, fuzzed", "Fallen"], rows)
    if notes:
        table(["Unit", "Note"], notes)
