"""Prints what scripts and Makefiles can rely on in the programs on the PATH, one fact a line."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

COMMANDS = ["dtlgen", "dtlc", "dtl"] + [
    f"dtl {name}" for name in ["test", "review", "record", "minimize", "mutate", "fmt", "completions", "man"]
]

FILES = {
    "u.c": "int sensor(void);\n"
    "int ratio(int x, int y) { if (x > 9 && sensor()) return 1; return y == 77 ? x / (y - 77) : x / y; }\n"
    "int never(unsigned char c) { return c % 2 == 2 ? 1 : 0; }\n",
    "lamp.c": "static int on;\nvoid lamp_init(void) { on = 0; }\n"
    "void press(void) { on = !on; }\nint show(void) { return on ? 7 : 3; }\n",
    "wrong.dtl": 'unit "u.c"\n\nratio:\n  4, 2 => 3\n',
    "right.dtl": 'unit "u.c"\n\nratio:\n  4, 2 => 2 @recorded\n  6, 2 => 3 @recorded\n',
    "untidy.dtl": 'unit "u.c"\nratio:\n 4,2=>?\n',
    "broken.dtl": 'unit "u.c"\n\nratio:\n  4, => 2\n',
}

# In this order. Each report is named after the command that writes it.
SCRIPT = """
dtlgen u.c --check
dtlgen u.c --stats --report dtlgen.json
dtlgen u.c --check
dtlgen lamp.c --criterion paths,def-use --record --report events.json
dtlgen missing.c
dtlgen u.c --no-such-option
dtlgen u.c --function nothing
dtlc right.dtl --depfile right.d
dtlc right.dtl --framework tap -o -
dtlc right.dtl --print-flags
dtlc untidy.dtl --deny-pending
dtlc broken.dtl
dtl test right.dtl
dtl test untidy.dtl
dtl test untidy.dtl --deny-pending
dtl test wrong.dtl untidy.dtl --junit junit.xml
dtl test right.dtl --lcov lcov.info --fail-under 10
dtl test right.dtl --fail-under 100
dtl test right.dtl --filter nothing
dtl test broken.dtl
dtl minimize right.dtl --stats --report minimize.json
dtl mutate right.dtl --report mutate.json
dtl mutate right.dtl --fail-under 100
dtl fmt --check right.dtl
dtl fmt --check untidy.dtl
dtl record untidy.dtl
"""


def options(command):
    text = subprocess.check_output([*command.split(), "--help"], text=True)
    option = "argument"
    for line in text.splitlines():
        if found := re.match(r" {2,6}(?:(-\w),? )?(--[\w-]+)?( <)?", line):
            for name in filter(None, found.group(1, 2)):
                option = name
                yield f"{command} takes {name}{' with a value' if found[3] else ''}"
        listed = re.search(r"\[possible values: (.*)\]", line)
        for value in listed[1].split(", ") if listed else re.findall(r"^ +- ([\w-]+):", line):
            yield f"{command} takes {option} {value}"


def fields(path, value):
    if value is not None:
        yield f"{path} is {type(value).__name__}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from fields(f"{path}[]", inner)


def behaviour(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for command in SCRIPT.strip().splitlines():
        yield f"{command} exits {subprocess.run(command.split(), cwd=folder, capture_output=True).returncode}"
    for report in sorted(folder.glob("*.json")):
        yield from fields(report.stem, json.loads(report.read_text()))
    for element in ElementTree.parse(folder / "junit.xml").iter():
        yield from (f"junit {element.tag} has {attribute}" for attribute in element.attrib)
    yield from (f"lcov has {line.split(':')[0]}" for line in (folder / "lcov.info").read_text().splitlines())


with tempfile.TemporaryDirectory() as scratch:
    facts = [fact for command in COMMANDS for fact in options(command)] + list(behaviour(Path(scratch)))
print("\n".join(dict.fromkeys(facts)))
