"""Runs an engine for so many seconds of CPU."""

import os
import signal
import subprocess
import time
from pathlib import Path

from bench.process import Command


def run_for(command: Command, cwd: Path, seconds: float, env: dict[str, str]) -> float:
    """Run until exit, interrupting after `seconds` of CPU. Returns the CPU seconds used."""
    with (cwd / "log").open("ab") as log:
        child = subprocess.Popen(
            command, cwd=cwd, env=os.environ | env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    deadline, interrupted = time.monotonic() + 10 * seconds + 30, False
    while True:
        pid, status, usage = os.wait4(child.pid, os.WNOHANG)
        if pid:
            child.returncode = os.waitstatus_to_exitcode(status)
            return usage.ru_utime + usage.ru_stime
        stat = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
        used = (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")
        if used > seconds + 5 or time.monotonic() > deadline:
            os.kill(child.pid, signal.SIGKILL)
        elif used >= seconds and not interrupted:
            os.kill(child.pid, signal.SIGINT)  # KLEE then writes tests for its open states
            interrupted = True
        time.sleep(0.01)
