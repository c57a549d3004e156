/* Integer arithmetic from <stdlib.h>. */

typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;

/* Signed, so that the lowest value is seen to overflow. */
int abs(int x) { return (x ^ (x >> (8 * sizeof x - 1))) - (x >> (8 * sizeof x - 1)); }
long labs(long x) { return (x ^ (x >> (8 * sizeof x - 1))) - (x >> (8 * sizeof x - 1)); }
long long llabs(long long x) { return (x ^ (x >> 63)) - (x >> 63); }
long long imaxabs(long long x) { return llabs(x); }

div_t div(int dividend, int divisor) { return (div_t){dividend / divisor, dividend % divisor}; }
ldiv_t ldiv(long dividend, long divisor) { return (ldiv_t){dividend / divisor, dividend % divisor}; }
lldiv_t lldiv(long long dividend, long long divisor) { return (lldiv_t){dividend / divisor, dividend % divisor}; }
lldiv_t imaxdiv(long long dividend, long long divisor) { return lldiv(dividend, divisor); }

static unsigned next_bits(unsigned *seed, unsigned count) {
    *seed = *seed * 1103515245 + 12345;
    return *seed >> 16 & ((1U << count) - 1);
}

int rand_r(unsigned *seed) {
    unsigned value = next_bits(seed, 11);
    value = value << 10 | next_bits(seed, 10);
    return value << 10 | next_bits(seed, 10);
}
