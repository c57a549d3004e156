"""Writes corpus/unseen.tsv: `PYTHONPATH=tests python3 -m bench.choose_unseen`.

A file qualifies if it is not in the corpus, compiles with every function declared, and has a branch. As in the corpus,
names that the host's library has too get a prefix. Of each package, an even spread of those files is kept.
"""

import re
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import units
from bench.process import StepFailed, output, run
from bench.score import compile_alone

Row = dict[str, str]
MOST_PER_PACKAGE = 180
GNULIB = "-D_GNU_SOURCE -I@CACHE@/unseen/gnulib"
NEWLIB = "-I@CACHE@/unseen/newlib/shim -I@CACHE@/unseen/newlib/libm/common -include _ansi.h"


def candidates(kind: str, package: str, prefix: str, pattern: str) -> Iterator[Row]:
    for source in sorted((units.CACHE / "unseen" / kind).glob(pattern)):
        if kind == "stb":
            macros = re.findall(r"#\s*if(?:def | defined\()(STB\w*_IMPLEMENTATION)", source.read_text(errors="replace"))
            cflags = " ".join(f"-D{macro}" for macro in macros[:1])
        else:
            cflags = GNULIB if kind == "gnulib" else NEWLIB
        path = str(source.relative_to(units.CACHE))
        yield {"name": prefix + source.stem, "kind": kind, "package": package, "source": path, "cflags": cflags}


def symbols(*arguments: str | Path) -> set[str]:
    return {line.partition("@")[0] for line in output(["nm", "-gj", "--defined-only", *arguments]).split()}


def qualify(row: Row, taken_names: set[str]) -> Row | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, unit = Path(scratch), units.listed_unit(row)
        try:
            run(["gcc", "-Werror=implicit-function-declaration", *unit.cflags, "-c", unit.source, "-o", "a.o"], folder)
            clashes = sorted(symbols(folder / "a.o") & taken_names)
            row = row | {"cflags": " ".join([row["cflags"], *(f"-D{name}=own_{name}" for name in clashes)])}
            has_branches = compile_alone(units.listed_unit(row), folder).total > 0
        except StepFailed:
            return None
        return row if has_branches and not symbols(folder / "alone.o") & taken_names else None


def main() -> None:
    units.unpack_unseen()
    libraries = [output(["gcc", f"-print-file-name={name}"]).strip() for name in ("libc.so.6", "libm.so.6")]
    taken_names = symbols("-D", *libraries)
    seen = {Path(row["source"]).name for row in units.read_table("units.tsv")}
    lines = ["name\tkind\tpackage\tsource\tcflags"]
    for group in (
        candidates("gnulib", "gnulib", "gl_", "*.c"),
        candidates("newlib", "newlib-source", "nl_", "lib[cm]/*/*.c"),
        candidates("stb", "libstb-dev", "", "*.c"),
    ):
        fresh = {row["name"]: row for row in group if Path(row["source"]).name not in seen}
        with ThreadPoolExecutor(2) as pool:
            rows = [row for row in pool.map(lambda row: qualify(row, taken_names), fresh.values()) if row]
        lines += ("\t".join(row.values()) for row in units.spread(rows, MOST_PER_PACKAGE))
    (units.CORPUS / "unseen.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
