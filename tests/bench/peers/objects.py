"""Builds the C support code, and redirects an object file's calls into it."""

import re
from pathlib import Path

from bench.process import output, run

CLANG = "clang-14"
ALLOCATORS = "malloc calloc realloc reallocarray free strdup strndup".split()
NO_RETURN = "abort exit _exit _Exit __assert_fail __assert_func".split()


def support_text(*names: str) -> str:
    return "".join((Path(__file__).parent / "support" / name).read_text() for name in names)


LIBC_C = support_text("libc.c")
LIBC_NAMES = sorted(set(re.findall(r"F\((\w+)\)\(", LIBC_C.partition("#ifdef KLEE")[0])))
KLEE_LIBC_NAMES = LIBC_NAMES + ["atol", "strtoll", "strtoull"] + re.findall(r"CLASS\((is\w+)", LIBC_C)


def undefined_symbols(object_file: Path) -> set[str]:
    return {line.split()[-1] for line in output(["nm", "-u", object_file]).splitlines()}


def isolate(object_file: Path, renames: dict[str, str], *options: str) -> None:
    """Redirect an object's calls, and hide its symbols from the C library and the runtimes."""
    calls = {name: f"pk_{name}" for name in ALLOCATORS}
    calls |= {name: f"pk_abort_{name}" for name in NO_RETURN} | renames
    undefined = undefined_symbols(object_file)
    redirect = [f"--redefine-sym={old}={new}" for old, new in calls.items() if old in undefined]
    run(["objcopy", "-w", "--keep-global-symbol=pk_*", *redirect, *options, object_file])


ASAN_REPORTS = [
    f"__asan_report_{access}{size}" for access in ("load", "store") for size in ("1", "2", "4", "8", "16", "_n")
]
MEMORY_FUNCTIONS = ("memcpy", "memmove", "memset")
FUZZER_RENAMES = (
    {name: f"pk_abort_{name}" for name in ASAN_REPORTS}
    | {name: f"pk_c_{name}" for name in LIBC_NAMES}
    | {name: f"pk_f_{name}" for name in re.findall(r"^COMPARE\((\w+)", support_text("fuzzer.c"), re.MULTILINE)}
    | {name: f"pk_f_{name}" for name in MEMORY_FUNCTIONS}
    | {f"__asan_{name}": f"pk_f_asan_{name}" for name in MEMORY_FUNCTIONS}
    | {"__sanitizer_cov_trace_pc": "pk_step"}
)
FUZZER_SECTIONS = ("--rename-section=.data=pk_data", "--rename-section=.bss=pk_bss")
CLANG_ASAN = ("-fsanitize=address", "-fsanitize-address-use-after-return=never")


def build_support(folder: Path) -> None:
    """Compile the C support code, which is the same for all units."""
    folder.mkdir(parents=True, exist_ok=True)
    aborts = "".join(f"void pk_abort_{name}(void) {{ pk_abort(); }}\n" for name in NO_RETURN + ASAN_REPORTS)
    aliases = "".join(
        f'void pk_f_asan_{name}(void) __attribute__((alias("pk_f_{name}")));\n' for name in MEMORY_FUNCTIONS
    )
    common = support_text("shape.h", "runtime.c") + aborts
    (folder / "replay.c").write_text(common + support_text("native.c", "replay.c"))
    (folder / "fuzzer.c").write_text(common + support_text("native.c", "fuzzer.c") + aliases)
    (folder / "klee.c").write_text(common + support_text("klee.c"))
    (folder / "libc.c").write_text(LIBC_C)
    clang = [CLANG, "-w", "-c", "-fno-builtin"]
    run(["gcc", "-w", "-c", "-O1", "replay.c", "-o", "asan.o"], folder)
    run(["gcc", "-w", "-c", "-O1", "-DCOVERAGE", "replay.c", "-o", "coverage.o"], folder)
    run([*clang, "-O2", "fuzzer.c"], folder)
    run([*clang, "-O1", *CLANG_ASAN, "libc.c"], folder)
    isolate(folder / "libc.o", FUZZER_RENAMES, *FUZZER_SECTIONS)
    run([CLANG, "-w", "-c", "-O0", "-emit-llvm", "-DKLEE", "klee.c", "libc.c"], folder)
