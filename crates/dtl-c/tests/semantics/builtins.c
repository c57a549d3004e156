#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include "facts.h"

#ifdef __SIZEOF_INT128__
#define WIDE(x) do { unsigned __int128 bits = (x); I(bits >> 64); I(bits); } while (0)

static unsigned __int128 constant = (unsigned __int128)5 << 64 | 7;
#endif

int main(void)
{
    int i, max = INT_MAX, one = 1;
    unsigned u;
    long l, lowest = LONG_MIN;
    unsigned long ul;
    signed char c;
    I(__builtin_expect(one, 0)); I(__builtin_constant_p(3 * 4)); I(__builtin_constant_p(one));
    I(__builtin_types_compatible_p(int, const int)); I(__builtin_types_compatible_p(char *, const char *));
    I(__builtin_types_compatible_p(int[], int[3])); I(__builtin_types_compatible_p(long, long long));
    TYPE(__builtin_choose_expr(1, 'a', 1.0)); I(__alignof__(l)); I(__builtin_strlen("abc")); I(__builtin_abs(-one));
    I(__builtin_clz(one)); I(__builtin_ctzll(lowest)); I(__builtin_popcount(max)); I(__builtin_bswap32(max)); I(__builtin_ffs(8));
    I(__builtin_add_overflow(max, one, &i)); I(i); I(__builtin_add_overflow(max, one, &u)); I(u);
    I(__builtin_sub_overflow(0, one, &u)); I(__builtin_sub_overflow(0u, 1ul, &c)); I(c); I(__builtin_sub_overflow(lowest, 1, &l));
    I(__builtin_mul_overflow(lowest, -1, &l)); I(__builtin_mul_overflow(lowest, -1, &ul)); I(__builtin_mul_overflow(lowest, 1, &l));
    I(__builtin_mul_overflow(-1ul, -1, &l)); I(__builtin_mul_overflow(0, -1, &u)); I(__builtin_mul_overflow(-16, 8, &c));
    I(__builtin_mul_overflow(16, 8, &c)); I(__builtin_umull_overflow(1ul << 4 * sizeof ul, 1ul << 4 * sizeof ul, &ul)); I(__builtin_sadd_overflow(1, 2, &i));
    I(__builtin_add_overflow(-1ul, -1ul, &ul)); I(__builtin_add_overflow(-1ul, -1, &ul));

/* These processors have no atomic instructions. */
#if !defined __AVR__ && !defined __ARM_ARCH_6M__
    atomic_int shared = 5;
    int expected = 4;
    I(atomic_fetch_add(&shared, 2)); I(atomic_load(&shared)); I(atomic_exchange(&shared, 1)); I(++shared);
    I(atomic_compare_exchange_strong(&shared, &expected, 9)); I(expected);
    I(atomic_compare_exchange_strong(&shared, &expected, 9)); I(shared);
    I(__sync_add_and_fetch(&max, 1)); I(__sync_val_compare_and_swap(&one, 1, 3)); I(__sync_bool_compare_and_swap(&one, 1, 4));
    I(__atomic_nand_fetch(&one, 1, __ATOMIC_SEQ_CST));
#endif

#ifdef __SIZEOF_INT128__
    __int128 big = (__int128)lowest * 1000003, small = -7;
    WIDE(constant); WIDE(big); WIDE(big + small); WIDE(small - big); WIDE(-big); WIDE(~small); WIDE(big / small); WIDE(big % 1000);
    WIDE(big >> 70); WIDE((__uint128_t)big >> 3); WIDE(constant << 60); WIDE(constant * constant); WIDE(small++); WIDE(small *= 3);
    I(big < small); I(constant < big); I(!big); I(big == big); F(big); WIDE((__int128)-1e25); I(small ? 1 : 2);
#endif

    assert(one);
    errno = ERANGE;
    I(errno); I(!!isdigit('4')); I(toupper('a'));
}
