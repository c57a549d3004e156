//! Lines that run although none of the goals on them is reached.

pub const UNIT: &str = "\
#include <stdlib.h>
int name(int mode)
{
    switch (mode) {
    case 0: return 0;
    case 1: return 1;
    }
    return -1;
}
int step(int op, int a)
{
    switch (op) {
    case 1: a++; /* fall through */
    default: a += 2;
    }
    return a;
}
static void need(int holds) { if (!holds) exit(3); }
int checked(int x)
{
    need(x); if (x > 1) return 1;
    return 0;
}
";

pub const TABLE: &str = "name:\n  0 => 0\n  1 => 1\nstep:\n  1, 0 => 3\nchecked:\n  0 => exits 3\n";
