"""`dtlgen --check` on cJSON: unchanged and after edits, with the cache and without it."""

import tomllib
from pathlib import Path

from bench.context import Bench
from bench.libraries.sources import Library, download
from bench.markdown import table
from bench.process import Run, run
from bench.units import CACHE

IS_LONG = True
MANIFEST = Path(__file__).resolve().parents[1] / "libraries/libraries.toml"
# Each is in a function that calls no other, and comes with the exit status that it must cause.
TEST_FOR_FALSE = "return (item->type & 0xFF) == cJSON_False;"
EDITS = {
    "`cJSON_IsFalse` in other words": (TEST_FOR_FALSE, "return cJSON_False == (item->type & 0xFF);", 0),
    "a new branch in `cJSON_IsFalse`": (TEST_FOR_FALSE, f"if (item->valueint == 77) return 1; {TEST_FOR_FALSE}", 1),
    "a new branch in `parse_hex4`, which the whole parser calls": (
        "unsigned int h = 0;",
        "unsigned int h = 0; if (input[0] == 'x') return 'x';",
        1,
    ),
}


def measure(bench: Bench) -> None:
    folder, archives = bench.folder("check"), CACHE.parent / "libraries"
    download([Library("cjson", **tomllib.loads(MANIFEST.read_text())["cjson"])], archives)
    run(["tar", "xf", next(archives.glob("cjson_*.orig.tar.*")), "--strip-components=1"], folder)
    source = folder / "cJSON.c"

    def dtlgen(cache: str, option: str, status: int = 0) -> Run:
        script = f'XDG_CACHE_HOME=$PWD/{cache} "$0" cJSON.c {option}; test $? = {status}'
        return run(["sh", "-c", script, bench.dtlgen], folder)

    first, before = dtlgen("warm", "--record"), source.read_text()
    rows: list[list[str | float]] = [["the first run, which writes the table", first.wall_s, first.cpu_s, "", ""]]
    for number, (name, (old, new, status)) in enumerate({"nothing": ("", "", 0), **EDITS}.items()):
        bench.has_failed |= old not in before
        source.write_text(before.replace(old, new, 1))
        warm, cold = (dtlgen(cache, "--check", status) for cache in ["warm", f"cold{number}"])
        bench.has_failed |= warm.output != cold.output
        rows.append([name, warm.wall_s, warm.cpu_s, cold.cpu_s, "yes" if status else "no"])
    table(["Edit", "Seconds", "CPU seconds", "CPU, with an empty cache", "Out of date"], rows)
