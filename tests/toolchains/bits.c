/* Every function of <stdbit.h>, and C23's other additions, in one result for each kind. */
#include <stdbit.h>

#define ALL(x) (stdc_leading_zeros(x) + 3 * stdc_leading_ones(x) + 7 * stdc_trailing_zeros(x) + 11 * stdc_trailing_ones(x) \
    + 13 * stdc_first_leading_zero(x) + 17 * stdc_first_leading_one(x) + 19 * stdc_first_trailing_zero(x) \
    + 23 * stdc_first_trailing_one(x) + 29 * stdc_count_zeros(x) + 31 * stdc_count_ones(x) + 37 * stdc_has_single_bit(x) \
    + 41 * stdc_bit_width(x) + 43 * stdc_bit_floor(x) + 47 * stdc_bit_ceil((unsigned char)(x & 127)))

static const unsigned char self[] = {
#embed __FILE__
};

unsigned long bits(unsigned long x) { return ALL((unsigned char)x) + ALL((unsigned)x) + ALL(x); }
unsigned long suffixed(unsigned x) { return stdc_leading_zeros_us(x) + 3 * stdc_bit_floor_ui(x) + 7 * stdc_count_zeros_uc(x); }
int generic(unsigned x) { return __builtin_clzg(x, 99) + 100 * __builtin_ctzg((unsigned char)x, -1) + __builtin_popcountg(x); }
int embedded(unsigned i) { return i < sizeof self ? self[i] + self[sizeof self / 2] : (int)sizeof self; }
int exact(unsigned _BitInt(12) a) { return a > 100 ? a + 4000uwb : -a; }
