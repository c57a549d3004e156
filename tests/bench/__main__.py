"""Measures DTL and prints the results as Markdown. With no part named, it runs all but the long ones."""

import argparse
import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from bench import parts
from bench.context import Bench
from bench.markdown import paragraph
from bench.process import StepFailed
from bench.units import REPOSITORY


def title(part: ModuleType) -> str:
    return (part.__doc__ or "").partition("\n")[0].removesuffix(".")


def is_long(part: ModuleType) -> bool:
    return bool(getattr(part, "IS_LONG", False))


def parse_options(known: dict[str, ModuleType]) -> argparse.Namespace:
    listing = "".join(f"\n  {name:<12}{title(part)}{' (long)' * is_long(part)}" for name, part in known.items())
    parser = argparse.ArgumentParser(
        "make bench BENCH=",
        description=__doc__,
        epilog=f"parts:{listing}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART")
    add("--only", nargs="+", metavar="NAME", help="only the units of these names or kinds")
    add("--limit", type=int, metavar="N", help="only so many units, evenly spread")
    add("--gen", default="", metavar="OPTIONS", help="more options for dtlgen: --gen='--solver cvc5'")
    add("--bin", type=Path, default=REPOSITORY / "target/release", metavar="DIR", help="where the programs are")
    add("--jobs", type=int, default=os.cpu_count(), metavar="N", help="how many units are measured at once")
    add("--keep", type=Path, metavar="DIR", help="keep all that was generated in this folder")
    add("--hang-seconds", type=float, default=600, metavar="S", help="how long dtlgen may take on one unit")
    add("--peer-seconds", type=float, default=3, metavar="S", help="the peers' CPU time per function")
    add("--stated-peers", action="store_true", help="quote the peers' stated figures, and run none of them")
    add("--plot", type=Path, default=REPOSITORY / "target/bench/effort.svg", metavar="FILE", help="the effort plot")
    options = parser.parse_args()
    for name in options.parts:
        if name not in known:
            parser.error(f"no part is called {name}; there are: {', '.join(known)}")
    return options


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(parts.__path__)]
    known = {name: importlib.import_module(f"bench.parts.{name}") for name in names}
    options = parse_options(known)
    with tempfile.TemporaryDirectory(prefix="dtl-bench-") as scratch:
        root = (options.keep or Path(scratch)).resolve()
        root.mkdir(parents=True, exist_ok=True)
        bench = Bench(options, root)
        for name in options.parts or [name for name in names if not is_long(known[name])]:
            paragraph(f"## {title(known[name])}")
            try:
                known[name].measure(bench)
            except StepFailed as failure:
                paragraph(f"Failed: {failure}")
                bench.has_failed = True
    return int(bench.has_failed)


if __name__ == "__main__":
    sys.exit(main())
