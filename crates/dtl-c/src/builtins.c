/* What the compiler knows without a declaration, and the functions that extensions.h and __int128 are rewritten to.
   It is read like a model of the library: no preprocessor, and a comparison used as a value is not a branch. */

typedef unsigned long long word;
typedef unsigned long size_t;

size_t __dtl_length(const void *pointer);
_Bool __dtl_freed(const void *pointer);
__UINT32_TYPE__ __dtl_crc32(const void *bytes, size_t count);

void *malloc(size_t size), *calloc(size_t count, size_t size), *realloc(void *block, size_t size), free(void *block);
void *memcpy(void *to, const void *from, size_t size), *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
size_t strlen(const char *text);
int strcmp(const char *left, const char *right), strncmp(const char *left, const char *right, size_t size);
_Noreturn void exit(int status), _exit(int status), _Exit(int status), abort(void), __dtl_halt(void);
int printf(const char *format, ...), fprintf(void *stream, const char *format, ...);
int puts(const char *text), putchar(int character);

typedef double unary(double), binary(double, double);
typedef float unary_float(float), binary_float(float, float);
unary acos, acosh, asin, asinh, atan, atanh, cbrt, ceil, cos, cosh, erf, erfc, exp, exp2, expm1, fabs, floor, lgamma;
unary log, log10, log1p, log2, logb, nearbyint, rint, round, sin, sinh, sqrt, tan, tanh, tgamma, trunc;
unary_float acosf, acoshf, asinf, asinhf, atanf, atanhf, cbrtf, ceilf, cosf, coshf, erff, erfcf, expf, exp2f, expm1f;
unary_float fabsf, floorf, lgammaf, logf, log10f, log1pf, log2f, logbf, nearbyintf, rintf, roundf, sinf, sinhf, sqrtf;
unary_float tanf, tanhf, tgammaf, truncf;
binary atan2, copysign, fdim, fmax, fmin, fmod, hypot, nextafter, pow, remainder;
binary_float atan2f, copysignf, fdimf, fmaxf, fminf, fmodf, hypotf, nextafterf, powf, remainderf;

/* The sign and the exponent are the top bits, whichever size a double has. */
static word bits_of(double x)
{
    return sizeof x == 8 ? (union { double number; word bits; }){x}.bits
                         : (word)(union { double number; __UINT32_TYPE__ bits; }){x}.bits << 32;
}

int __builtin_isnan(double x) { return x != x; }
int __builtin_isfinite(double x) { return bits_of(x) << 1 < (sizeof x == 8 ? 0x7ffULL << 53 : 0xffULL << 56); }
int __builtin_signbit(double x) { return bits_of(x) >> 63; }
int __builtin_isinf_sign(double x) { return x == __builtin_inf() ? 1 : x == -__builtin_inf() ? -1 : 0; }
int __builtin_isgreater(double a, double b) { return a > b; }
int __builtin_isgreaterequal(double a, double b) { return a >= b; }
int __builtin_isless(double a, double b) { return a < b; }
int __builtin_islessequal(double a, double b) { return a <= b; }
int __builtin_islessgreater(double a, double b) { return (a < b) | (a > b); }
int __builtin_isunordered(double a, double b) { return (a != a) | (b != b); }

int __builtin_dtl_classify(int nan, int infinite, int normal, int subnormal, int zero, double x, double least_normal)
{
    if (x != x)
        return nan;
    if (x == 0)
        return zero;
    if (!__builtin_isfinite(x))
        return infinite;
    return (x >= least_normal) | (x <= -least_normal) ? normal : subnormal;
}

/* All ones if these 64 bits stand for a negative number: its upper half as a 128-bit one. */
static word upper(word bits, int is_signed) { return -((bits >> 63) & is_signed); }

/* Whether the 128-bit number is outside the range of an integer type. */
static _Bool is_outside(word high, word low, int width, int is_signed)
{
    word shifted = low + ((word)is_signed << (width - 1));
    return (high + (shifted < low) != 0) | (shifted >> (width - 1) > 1);
}

_Bool __builtin_dtl_add_overflows(word a, int a_signed, word b, int b_signed, int width, int is_signed)
{
    return is_outside(upper(a, a_signed) + upper(b, b_signed) + (a + b < a), a + b, width, is_signed);
}

_Bool __builtin_dtl_subtract_overflows(word a, int a_signed, word b, int b_signed, int width, int is_signed)
{
    return is_outside(upper(a, a_signed) - upper(b, b_signed) - (a < b), a - b, width, is_signed);
}

/* The upper half of the product of two unsigned words. */
static word product_high(word a, word b)
{
    word a0 = a & 0xffffffff, a1 = a >> 32, b0 = b & 0xffffffff, b1 = b >> 32;
    word middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + (((middle & 0xffffffff) + a0 * b1) >> 32);
}

_Bool __builtin_dtl_multiply_overflows(word a, int a_signed, word b, int b_signed, int width, int is_signed)
{
    word a_sign = upper(a, a_signed), b_sign = upper(b, b_signed);
    word a_size = (a ^ a_sign) - a_sign, b_size = (b ^ b_sign) - b_sign;
    word high = (a_sign ^ b_sign) & -(word)(a * b != 0);
    return (product_high(a_size, b_size) != 0) | is_outside(high, a * b, width, is_signed);
}

typedef unsigned __int128 wide;
typedef union { struct { word low, high; }; wide whole; } halves;

static wide join(word high, word low) { return (halves){{low, high}}.whole; }
static word low(wide x) { return (halves){.whole = x}.low; }
static word high(wide x) { return (halves){.whole = x}.high; }
static wide magnitude(wide x) { return high(x) >> 63 ? -x : x; }

wide __builtin_dtl_wide_from_integer(word x, int is_signed) { return join(upper(x, is_signed), x); }
word __builtin_dtl_wide_to_integer(wide x) { return low(x); }
wide __builtin_dtl_wide_and(wide a, wide b) { return join(high(a) & high(b), low(a) & low(b)); }
wide __builtin_dtl_wide_or(wide a, wide b) { return join(high(a) | high(b), low(a) | low(b)); }
wide __builtin_dtl_wide_xor(wide a, wide b) { return join(high(a) ^ high(b), low(a) ^ low(b)); }
wide __builtin_dtl_wide_add(wide a, wide b) { return join(high(a) + high(b) + (low(a) + low(b) < low(a)), low(a) + low(b)); }
wide __builtin_dtl_wide_subtract(wide a, wide b) { return join(high(a) - high(b) - (low(a) < low(b)), low(a) - low(b)); }

wide __builtin_dtl_wide_multiply(wide a, wide b)
{
    return join(product_high(low(a), low(b)) + high(a) * low(b) + low(a) * high(b), low(a) * low(b));
}

wide __builtin_dtl_wide_shift_left(wide x, long long count)
{
    if (count >= 64)
        return join(low(x) << (count - 64), 0);
    return join(high(x) << count | low(x) >> 1 >> (63 - count), low(x) << count);
}

wide __builtin_dtl_wide_shift_right_unsigned(wide x, long long count)
{
    if (count >= 64)
        return join(0, high(x) >> (count - 64));
    return join(high(x) >> count, low(x) >> count | high(x) << 1 << (63 - count));
}

wide __builtin_dtl_wide_shift_right_signed(wide x, long long count)
{
    wide sign = join(upper(high(x), 1), upper(high(x), 1));
    return ((x ^ sign) >> count) ^ sign;
}

int __builtin_dtl_wide_order(wide a, wide b, int is_signed)
{
    word flip = (word)is_signed << 63, a_high = high(a) ^ flip, b_high = high(b) ^ flip;
    return 2 * ((a_high > b_high) - (a_high < b_high)) + (low(a) > low(b)) - (low(a) < low(b));
}

wide __builtin_dtl_wide_divide_unsigned(wide a, wide b)
{
    if (high(b) == 0 && (high(a) == 0 || low(b) == 0))
        return low(a) / low(b);
    wide quotient = 0;
    for (int bit = 127; bit >= 0; bit--)
        if (a >> bit >= b) {
            a -= b << bit;
            quotient |= (wide)1 << bit;
        }
    return quotient;
}

wide __builtin_dtl_wide_divide_signed(wide a, wide b)
{
    wide quotient = magnitude(a) / magnitude(b);
    return (high(a) ^ high(b)) >> 63 ? -quotient : quotient;
}

wide __builtin_dtl_wide_remainder_unsigned(wide a, wide b) { return a - a / b * b; }
wide __builtin_dtl_wide_remainder_signed(wide a, wide b) { return a - __builtin_dtl_wide_divide_signed(a, b) * b; }

double __builtin_dtl_wide_to_float(wide x, int is_signed)
{
    if (upper(high(x), is_signed))
        return -__builtin_dtl_wide_to_float(-x, 0);
    /* The bits that are shifted out still decide a tie in rounding. */
    double scale = 1;
    for (; high(x) != 0; scale *= 2)
        x = x >> 1 | (x & 1);
    return low(x) * scale;
}

wide __builtin_dtl_wide_from_float(double x)
{
    if (x < 0)
        return -__builtin_dtl_wide_from_float(-x);
    word top = x / 0x1p64;
    return join(top, x - top * 0x1p64);
}
