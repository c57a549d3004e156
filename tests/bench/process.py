"""Runs a program, and says what it cost."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
LIMIT_S = 600


class StepFailed(Exception):
    """A program ended badly."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Hung(StepFailed):
    """A program did not end in time."""


class Crashed(StepFailed):
    """A program panicked, or was killed by a signal."""


@dataclass(frozen=True)
class Run:
    """CPU time is that of the program and all its children; memory is that of the largest of them."""

    output: str
    cpu_s: float
    wall_s: float
    peak_mb: float


def run(command: Command, folder: Path | None = None, limit_s: float = LIMIT_S) -> Run:
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        started = time.monotonic()
        child = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err, process_group=0
        )
        watchdog = threading.Timer(limit_s, os.killpg, [child.pid, signal.SIGKILL])
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(child.pid, 0)
        watchdog.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        wall_s = time.monotonic() - started
        out.seek(0)
        err.seek(0)
        printed, complained = out.read().decode(errors="replace"), err.read().decode(errors="replace")

    name = Path(command[0]).name
    if wall_s >= limit_s:
        raise Hung(f"{name}: no answer in {limit_s:g} s")
    if child.returncode != 0:
        failure = Crashed if child.returncode < 0 or "panicked at" in complained else StepFailed
        raise failure(f"{name}: exit {child.returncode}: {cause(complained + printed)}", child.returncode)
    return Run(printed, usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024)


def cause(messages: str) -> str:
    lines = messages.strip().splitlines() or [""]
    words = ("panicked at", "error", "undefined reference", ".dtl:")
    return next((line for word in words for line in lines if word in line.lower()), lines[-1]).strip()[-200:]


def output(command: Command, folder: Path | None = None) -> str:
    return run(command, folder).output


def fastest(command: Command, folder: Path, repeats: int = 5) -> Run:
    """Of several runs, the one that other load disturbed least."""
    return min((run(command, folder) for _ in range(repeats)), key=lambda result: result.cpu_s)
