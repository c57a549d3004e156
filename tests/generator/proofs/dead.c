/* Each marked line has an outcome that no input can give, and no other line has. */
#include <stdlib.h>
#include <string.h>

struct point { int x, y; unsigned kind : 3; };
void trace(int value);
int ask(void);

static const unsigned char steps[4] = { 1, 2, 4, 8 };
static int weights[3] = { 10, 20, 30 };
static int mode;
int levels[2];

static int clamp(int x) { return x < 0 ? 0 : x > 9 ? 9 : x; }

int ranges(int x) { if (x > 5 && x < 3) return 1; return 0; } /* dead */
int floats(double x) { if (x > 5.0 && x < 3.0) return 1; return 0; } /* dead */
int masks(unsigned x) { switch (x & 1) { case 0: return 1; case 1: return 2; default: return 3; } } /* dead */
int after_a_callee(int x) { if (clamp(x) > 9) return 1; return 0; } /* dead */
int after_a_stub(int x) { if (x > 5) { trace(x); if (x < 3) return 1; } return 0; } /* dead */
int same_answer(void) { int x = ask(); if (x > 5 && x < 3) return 1; return 0; } /* dead */
int after_an_exit(int x) { if (x) abort(); if (x == 2) return 1; return 0; } /* dead */
int constant_table(unsigned i) { if (steps[i & 3] == 3) return 1; return 0; } /* dead */
int private_table(unsigned i) { if (weights[i % 3] < 0) return 1; return 0; } /* dead */
int by_value(struct point p) { if (p.x > 5 && p.x < 3) return 1; return 0; } /* dead */
int bit_field(struct point p) { if (p.kind > 7) return 1; return 0; } /* dead */
int local_array(int x) { int a[4] = { 0 }; a[1] = x; trace(x); if (a[2]) return 1; return a[1]; } /* dead */
int variable(const char *s) { mode = 1; size_t n = strlen(s); if (mode != 1) return 1; return n; } /* dead */
int element(void) { if (levels[1] > 5 && levels[1] < 3) return 1; return 0; } /* dead */
int with_a_pointer(const int *p, unsigned char c) { if (*p + 0u == 1 && c > 255) return 1; return 0; } /* dead */
int only_by_overflow(int x) { if (x > 0 && x + 1 < 0) return 1; return 0; } /* dead */

int bounded_loop(unsigned x)
{
    int ones = 0;
    for (int bit = 0; bit < 4; bit++)
        ones += x >> bit & 1;
    if (ones > 4) /* dead */
        return 1;
    return 0;
}

int after_any_loop(unsigned n)
{
    unsigned i = 0;
    while (i < n)
        i++;
    if (i < n) /* dead */
        return 1;
    return 0;
}

#define TWICE(code) code code
static int refuse(void) { trace(0); return 0; }
int after_many_ways(int x) { TWICE(TWICE(TWICE(TWICE(if (ask()) x ^= 1;)))) return refuse() ? 1 : x; } /* dead */
