"""One unit with its harness, and the two builds that judge an engine's inputs."""

import os
import struct
import subprocess
from pathlib import Path

from bench.peers.harness import Harness, include_unit
from bench.peers.objects import CLANG, isolate, undefined_symbols
from bench.peers.program import Program
from bench.process import Command, StepFailed, run
from bench.score import Branch, branches
from bench.units import Unit

ASAN_OPTIONS = (
    "detect_leaks=0:symbolize=0:protect_shadow_gap=0:allocator_may_return_null=1:"
    "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:malloc_context_size=0:quarantine_size_mb=16"
)


class Subject:
    def __init__(self, unit: Unit, folder: Path, support: Path) -> None:
        self.source, self.cflags = unit.source, list(unit.cflags)
        self.folder, self.support = folder, support

        program = Program(self.source, self.cflags)
        self.names = [function.spelling for function in program.functions]
        prelude = include_unit(self.source, program)
        uses = "".join(f"(void *){name}," for name in self.names)
        (self.folder / "probe.c").write_text(f"{prelude}void *pk_all[] = {{{uses}}};\n")
        undefined: set[str] = set()
        for compiler, *options in (["gcc"], ["gcc", "-fno-builtin"], [CLANG]):
            self.compile(compiler, *options, "probe.c")
            undefined |= undefined_symbols(self.folder / "probe.o")
        harness = Harness(program, undefined)
        self.input_sizes = harness.input_sizes
        self.cflags += [f"-fno-builtin-{name}" for name in harness.stubbed]
        (self.folder / "harness.c").write_text(prelude + harness.text())

        self.build_replayer("asan", "asan", "-fsanitize=address")
        self.build_replayer("coverage", "coverage", "--coverage")

        branching = {branch.function for branch in self.branches()}
        self.targets = [  # no budget is spent on a function that cannot reach any branch
            index
            for index, function in enumerate(program.functions)
            if branching & {function.spelling, *program.usage(function).symbols}
        ]

    def build_replayer(self, name: str, support: str, *options: str) -> None:
        self.compile("gcc", *options, "harness.c", "-o", f"{name}.o")
        isolate(self.folder / f"{name}.o", {})
        objects: Command = [f"{name}.o", self.support / f"{support}.o"]
        run(["gcc", *options, *objects, "-static-libasan", "-Wl,-z,now", "-lm", "-o", name], self.folder)

    def compile(self, compiler: str, *arguments: str) -> None:
        run([compiler, *self.cflags, "-O0", "-w", "-c", *arguments], self.folder)

    def scratch(self, engine: str, index: int) -> Path:
        folder = self.folder / f"{engine}-{self.names[index]}"
        folder.mkdir()
        return folder

    def replay(self, build: str, index: int, inputs: list[bytes]) -> list[bytes]:
        """The inputs on which the function returns normally."""
        verdicts = subprocess.run(
            [self.folder / build, str(index)],
            input=b"".join(struct.pack("=I", len(data)) + data for data in inputs),
            cwd=self.folder,
            env=os.environ | {"ASAN_OPTIONS": ASAN_OPTIONS},
            capture_output=True,
        ).stdout.decode()
        if len(verdicts) != len(inputs):
            raise StepFailed(f"{build} replay of {self.names[index]} stopped early")
        return [data for data, verdict in zip(inputs, verdicts, strict=True) if verdict == "1"]

    def branches(self) -> list[Branch]:
        return branches(self.source, self.folder / "coverage.o")
