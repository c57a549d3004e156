"""KLEE as an engine."""

import re
from pathlib import Path

from bench.peers.budget import run_for
from bench.peers.objects import ALLOCATORS, CLANG, KLEE_LIBC_NAMES, NO_RETURN
from bench.peers.subject import Subject
from bench.process import Command, run

LLVM_LINK, OPT = "llvm-link-14", "opt-14"
KLEE_OPTIONS = (
    "--libc=klee --only-output-states-covering-new --external-calls=over-approx "
    "--single-object-resolution --switch-type=simple --max-solver-time=1s "
    "--check-overshift=false --output-source=false --write-kqueries=false"
).split()


def build(subject: Subject) -> None:
    subject.compile(CLANG, "-S", "-emit-llvm", "harness.c")
    ir = subject.folder / "harness.ll"
    ir.write_text(rewrite_ir(ir.read_text()))
    modules = [ir, subject.support / "klee.bc", subject.support / "libc.bc"]
    run([LLVM_LINK, *modules, "-o", "all.bc"], subject.folder)
    for index in subject.targets:
        keep = f"-internalize-public-api-list=pk_entry_{index}"
        passes = "-passes=internalize,globaldce"
        run([OPT, passes, keep, "all.bc", "-o", f"{index}.bc"], subject.folder)


def generate(subject: Subject, index: int, seconds: float) -> tuple[list[bytes], float]:
    folder = subject.scratch("klee", index)
    options = [*KLEE_OPTIONS, f"--entry-point=pk_entry_{index}", "--output-dir=out"]
    command: Command = ["klee", *options, subject.folder / f"{index}.bc"]
    used = run_for(command, folder, seconds, {})
    return [read_ktest(path) for path in sorted(folder.glob("out/*.ktest"))], used


def rewrite_ir(text: str) -> str:
    """Prepare the harness's LLVM IR for KLEE: rename symbols, resolve tagged pointers."""
    names = {name: f"pk_c_{name}" for name in KLEE_LIBC_NAMES}
    names |= {name: f"pk_{name}" for name in ALLOCATORS}
    names |= {name: f"pk_abort_{name}" for name in NO_RETURN}
    for name in re.findall(r"^define [^@]*@(\w+)\(", text, re.MULTILINE):
        if not name.startswith("pk_"):
            names[name] = f"unit.{name}"  # KLEE has its own idea of `main`, `free`, ...
    text = re.sub(r"@([\w.]+)", lambda match: "@" + names.get(match[1], match[1]), text)
    lines: list[str] = []
    locals_: set[str] = set()
    for line in text.splitlines():
        if line.startswith("define "):
            locals_.clear()
        elif match := re.match(r"  (%\w+) = alloca ", line):
            locals_.add(match[1])
        elif match := re.match(r"  %(\w+) = (load (?:volatile )?(.+\*), \3\* (.+), align.*)", line):
            result, load, type_, address = match.groups()
            if address not in locals_:
                line = (
                    f"  %raw.{result} = {load}\n"
                    f"  %tag.{result} = ptrtoint {type_} %raw.{result} to i64\n"
                    f"  %real.{result} = call i64 @pk_resolve(i64 %tag.{result})\n"
                    f"  %{result} = inttoptr i64 %real.{result} to {type_}"
                )
        lines.append(line)
    return "\n".join([*lines, "declare i64 @pk_resolve(i64)", ""])


def read_ktest(path: Path) -> bytes:
    """The bytes of all objects of a KLEE test, in order."""
    data, at = path.read_bytes(), 9  # after the magic and the version

    def number() -> int:
        nonlocal at
        at += 4
        return int.from_bytes(data[at - 4 : at], "big")

    def blob() -> bytes:
        nonlocal at
        size = number()
        at += size
        return data[at - size : at]

    for _ in range(number()):  # the command line
        blob()
    at += 8  # symbolic argv counts
    return b"".join((blob(), blob())[1] for _ in range(number()))
