"""Measures other test generators on the corpus: random bytes, libFuzzer and KLEE.

KLEE must be built for LLVM 14. Its score depends on its solver: Z3 4.13 answers about twice as fast as Debian's 4.8.12.

Harness. One per unit, shared by all engines. It #includes the unit and turns a byte stream
into one call of one function defined in the unit's source file:
  * scalars, floats and structs come from the bytes; `char *` is a 24-byte C string; any other
    pointer is NULL or a heap object (64 bytes, 16 scalars, 1 struct, or 8 structs if the code
    indexes them), with pointer fields built to depth 2; `void *` takes the type it is cast to;
    pointers that the code compares or subtracts may point into one buffer;
  * the mutable globals and fixed-address registers that the function can reach are inputs;
  * callbacks and undefined functions are stubs whose results and out-parameters are inputs.
    Only the side-effect-free C library (PURE_LIBC) is real: no file, process or network call
    is ever made. One input-chosen allocation may fail.

Score. Each input is replayed in its own process against a gcc -O0 ASan build. Those that return
normally within 1 s are replayed against a gcc -O0 --coverage build without sanitizers, which
gives the gcov branches taken on lines of the unit's source file. To bound the cost of hangs,
the limit drops to 50 ms once slow inputs have taken 2 s of one function's replay, then to 5 ms.

Budgets are CPU seconds, so other load on the machine does not weaken an engine.
"""
