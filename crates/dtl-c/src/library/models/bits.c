/* Counting and reordering bits, without a branch or a multiplication. */

typedef unsigned long long word;
typedef __UINT32_TYPE__ half;
enum { INT_BITS = 8 * sizeof(int), LONG_BITS = 8 * sizeof(long) };
enum { IS_BIG_ENDIAN = 0 };
extern void __dtl_unsupported(const char *);

static int count_ones(word x) {
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f;
    x += x >> 8;
    x += x >> 16;
    x += x >> 32;
    return x & 127;
}

static int bit_length(word x) {
    x |= x >> 1;
    x |= x >> 2;
    x |= x >> 4;
    x |= x >> 8;
    x |= x >> 16;
    x |= x >> 32;
    return count_ones(x);
}

/* gcc leaves the number of zeros in 0 undefined. */
static word nonzero(word x) {
    if (x == 0) __dtl_unsupported("counting the leading or trailing zeros of 0, which is undefined");
    return x;
}

static int first_one(word x) { return count_ones(x ^ (x - 1)) & -(x != 0); }

int __builtin_popcount(unsigned x) { return count_ones(x); }
int __builtin_popcountl(unsigned long x) { return count_ones(x); }
int __builtin_popcountll(unsigned long long x) { return count_ones(x); }
int __builtin_parity(unsigned x) { return count_ones(x) & 1; }
int __builtin_parityl(unsigned long x) { return count_ones(x) & 1; }
int __builtin_parityll(unsigned long long x) { return count_ones(x) & 1; }
int __builtin_clz(unsigned x) { return INT_BITS - bit_length(nonzero(x)); }
int __builtin_clzl(unsigned long x) { return LONG_BITS - bit_length(nonzero(x)); }
int __builtin_clzll(unsigned long long x) { return 64 - bit_length(nonzero(x)); }
int __builtin_ctz(unsigned x) { return count_ones(~(word)x & (nonzero(x) - 1)); }
int __builtin_ctzl(unsigned long x) { return count_ones(~(word)x & (nonzero(x) - 1)); }
int __builtin_ctzll(unsigned long long x) { return count_ones(~x & (nonzero(x) - 1)); }
int __builtin_clrsb(int x) { return INT_BITS - 1 - bit_length(x ^ (x >> (INT_BITS - 1))); }
int __builtin_clrsbl(long x) { return LONG_BITS - 1 - bit_length(x ^ (x >> (LONG_BITS - 1))); }
int __builtin_clrsbll(long long x) { return 63 - bit_length(x ^ (x >> 63)); }
int __builtin_ffs(int x) { return first_one((unsigned)x); }
int __builtin_ffsl(long x) { return first_one(x); }
int __builtin_ffsll(long long x) { return first_one(x); }
int ffs(int x) { return first_one((unsigned)x); }
int ffsl(long x) { return first_one(x); }
int ffsll(long long x) { return first_one(x); }

static unsigned short swap16(unsigned short x) { return (unsigned short)(x << 8 | x >> 8); }
static half swap32(half x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }

unsigned short __builtin_bswap16(unsigned short x) { return swap16(x); }
half __builtin_bswap32(half x) { return swap32(x); }
word __builtin_bswap64(word x) { return (word)swap32((half)x) << 32 | swap32(x >> 32); }
unsigned short htons(unsigned short x) { return IS_BIG_ENDIAN ? x : swap16(x); }
unsigned short ntohs(unsigned short x) { return IS_BIG_ENDIAN ? x : swap16(x); }
half htonl(half x) { return IS_BIG_ENDIAN ? x : swap32(x); }
half ntohl(half x) { return IS_BIG_ENDIAN ? x : swap32(x); }

/* For the builtins of extensions.h that take an unsigned number of any width. */
unsigned __builtin_dtl_bit_length(word x) { return bit_length(x); }
unsigned __builtin_dtl_low_zeros(word x, unsigned width) { return count_ones(~x & (x - 1) & -1ULL >> (64 - width)); }
unsigned __builtin_dtl_position(unsigned count, unsigned width) { return (count + 1) & -(count != width); }
int __builtin_dtl_count_or(unsigned count, unsigned width, int otherwise) { return count == width ? otherwise : (int)count; }
word __builtin_dtl_bit_floor(word x) { return (word)(x != 0) << ((bit_length(x) - 1) & 63); }
word __builtin_dtl_bit_ceil(word x) { return x <= 1 ? 1 : 2ULL << (bit_length(x - 1) - 1); }

word __builtin_dtl_rotate(word x, unsigned width, word count, int is_right) {
    unsigned left = is_right ? (width - count % width) % width : count % width;
    return x << left | x >> (width - left) % width;
}
