"""libFuzzer as an engine."""

import random
import shutil

from bench.peers.budget import run_for
from bench.peers.objects import CLANG, CLANG_ASAN, FUZZER_RENAMES, FUZZER_SECTIONS, isolate
from bench.peers.subject import ASAN_OPTIONS, Subject
from bench.process import Command, run

FUZZER_OPTIONS = (
    "-use_value_profile=1 -len_control=0 -reduce_inputs=0 -detect_leaks=0 -reload=0 "
    "-handle_segv=0 -handle_bus=0 -handle_fpe=0 -handle_ill=0 -handle_abrt=0 -verbosity=0"
).split()


def build(subject: Subject) -> None:
    coverage = ["-fsanitize=fuzzer-no-link", "-fsanitize-coverage=trace-pc,no-prune"]
    subject.compile(CLANG, *CLANG_ASAN, *coverage, "harness.c", "-o", "fuzzer.o")
    isolate(subject.folder / "fuzzer.o", FUZZER_RENAMES, *FUZZER_SECTIONS)
    objects: Command = ["fuzzer.o", subject.support / "fuzzer.o", subject.support / "libc.o"]
    run([CLANG, "-fsanitize=fuzzer,address", *objects, "-o", "fuzzer"], subject.folder)


def generate(subject: Subject, index: int, seconds: float) -> tuple[list[bytes], float]:
    folder, size = subject.scratch("libfuzzer", index), subject.input_sizes[index]
    corpus = folder / "corpus"
    corpus.mkdir()
    env = {"PK_ENTRY": str(index), "ASAN_OPTIONS": ASAN_OPTIONS}
    seed, used, attempt = bytes(size), 0.0, 0
    while used < seconds - 0.05:
        attempt += 1
        (corpus / "seed").write_bytes(seed)
        options = [*FUZZER_OPTIONS, f"-max_len={size}", f"-seed={attempt}"]
        command: Command = [subject.folder / "fuzzer", *options, corpus]
        used += max(run_for(command, folder, seconds - used, env), 0.01)
        seed = random.Random(attempt).randbytes(size)  # in case the seed itself was fatal
    inputs = [bytes(size), *(path.read_bytes() for path in sorted(corpus.iterdir()))]
    shutil.rmtree(corpus)
    return inputs, used
