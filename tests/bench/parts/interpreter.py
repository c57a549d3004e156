"""The interpreter against `gcc -O0` on the same loops."""

from bench.context import Bench
from bench.markdown import table
from bench.process import fastest, run

ROUNDS = 8_000_000
LOOPS = {
    "arithmetic": "sum = (sum ^ i) * 31 + (sum >> 3);",
    "branches": "if (i % 3 == 0) sum += i; else if (sum & 8) sum ^= i; else sum++;",
    "memory": "cells[i & 255] += cells[sum & 255]; sum += cells[i & 127] + 1;",
    "calls": "sum = mix(sum, i);",
}
UNIT = """\
static unsigned cells[256];
static unsigned mix(unsigned a, unsigned b) { return a * 3 + b; }
unsigned spin(unsigned rounds) { unsigned sum = 1; for (unsigned i = 0; i < rounds; i++) { BODY } return sum; }
int main(void) { spin(ROUNDS); return 0; }
"""


def row(bench: Bench, name: str, body: str) -> list[object]:
    folder = bench.folder("interpreter")
    (folder / "t.c").write_text(UNIT.replace("BODY", body).replace("ROUNDS", str(ROUNDS)))
    run(["gcc", "-O0", "t.c"], folder)
    native = fastest(["./a.out"], folder).cpu_s

    def coverage_s(rounds: int) -> float:
        """With `--coverage`, a row runs once natively and once in the interpreter."""
        (folder / "t.dtl").write_text(f"spin:\n  {rounds} => _\n")
        return fastest([bench.dtl, "test", "--coverage"], folder, repeats=3).cpu_s

    interpreted = coverage_s(ROUNDS) - coverage_s(0) - native
    return [name, native * 1e9 / ROUNDS, interpreted * 1e9 / ROUNDS, interpreted / native]


def measure(bench: Bench) -> None:
    table(["Loop", "gcc, ns a round", "Interpreter, ns", "Times gcc"], (row(bench, *loop) for loop in LOOPS.items()))
