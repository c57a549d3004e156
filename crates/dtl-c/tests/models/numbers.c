/* Conversions from text, arithmetic, bits, dates, allocation and sorting. */

#include "compare.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <time.h>

static const wchar_t *widened(const char *text) {
    static wchar_t wide[ROOM];
    for (size_t i = 0; (wide[i] = (unsigned char)text[i]) != 0; i++) continue;
    return wide;
}

static void compare_conversions(void) {
    const char *text = random_text(" |\t|-|+|0|0x|0X|1|7|9|f|Z|z|@|{|\xe9|9223372036854775807|9223372036854775808|"
                                   "18446744073709551615|18446744073709551616|ffffffffffffffff|zzzzzzzzzzzz", 4);
    int base = atoi(random_piece("0|0|2|8|10|10|11|16|16|36|1|37|-1"));
    char **end = scratch.pointers;
    sprintf(input, "\"%s\", %d", text, base);
    SAME(strtol, text, end, base); SAME(strtoll, text, end, base); SAME(strtoimax, text, NULL, base);
    SAME(strtoul, text, end, base); SAME(strtoull, text, end, base); SAME(strtoumax, text, NULL, base);
    const wchar_t *wide = widened(text);
    wchar_t **wide_end = (wchar_t **)end;
    SAME(wcstol, wide, wide_end, base); SAME(wcstoll, wide, wide_end, base); SAME(wcstoimax, wide, NULL, base);
    SAME(wcstoul, wide, wide_end, base); SAME(wcstoull, wide, wide_end, base); SAME(wcstoumax, wide, NULL, base);
    SAME(atoi, text); SAME(atol, text); SAME(atoll, text);

    text = random_text(" |-|+|0|1|25|789|1234567|.|.|e|E-|e+|e99|e-42|e-32|e400|0x|a|p|p-|inf|inity|NaN|nan(_x)|(", 6);
    sprintf(input, "\"%s\"", text);
    SAME(strtod, text, end); SAME(strtof, text, end); SAME(atof, text);
    wide = widened(text);
    SAME(wcstod, wide, wide_end); SAME(wcstof, wide, wide_end);
}

/* The address of a compiler's builtin cannot be taken. */
#define SAME_BUILTIN(name, type, value)                                                            \
    do {                                                                                           \
        extern __typeof__(__builtin_##name(1)) model___builtin_##name(type);                       \
        before_real();                                                                             \
        before_model();                                                                            \
        after_model(__builtin_##name(value) == model___builtin_##name(value), #name, __FILE__, __LINE__); \
    } while (0)

#define SAME_IN_ALL_WIDTHS(name, signedness, value)       \
    SAME_BUILTIN(name, signedness int, value);            \
    SAME_BUILTIN(name##l, signedness long, value);        \
    SAME_BUILTIN(name##ll, signedness long long, value)

static void compare_integers(void) {
    long x = random_bits(), y = random_bits();
    sprintf(input, "%ld, %ld", x, y);
    SAME_IN_ALL_WIDTHS(popcount, unsigned, x);
    SAME_IN_ALL_WIDTHS(parity, unsigned, x);
    SAME_IN_ALL_WIDTHS(ffs, signed, x);
    SAME_IN_ALL_WIDTHS(clrsb, signed, x);
    if ((int)x != 0) {
        SAME_IN_ALL_WIDTHS(clz, unsigned, x);
        SAME_IN_ALL_WIDTHS(ctz, unsigned, x);
    }
    SAME_BUILTIN(bswap16, uint16_t, x); SAME_BUILTIN(bswap32, uint32_t, x); SAME_BUILTIN(bswap64, uint64_t, x);
    SAME(ffs, x); SAME(ffsl, x); SAME(ffsll, x); SAME(htons, x); SAME(ntohs, x); SAME(htonl, x); SAME(ntohl, x);
    SAME_AS(rand_r, (*scratch.wide = x, f((unsigned *)scratch.wide)));
    if ((int)x != INT_MIN && x != LONG_MIN && (int)y != 0) {
        SAME(abs, x); SAME(labs, x); SAME(llabs, x); SAME(imaxabs, x);
        SAME(div, x, y); SAME(ldiv, x, y); SAME(lldiv, x, y); SAME(imaxdiv, x, y);
    }
    SAME(reallocarray, NULL, x | 1L << 40, y | 1L << 40);
    size_t alignment = random_below(40);
    SAME_AS(posix_memalign, f(&(void *){0}, alignment, 8));
    SAME_AS(aligned_alloc, f(16, 16) != NULL);
}

static void compare_floats(void) {
    double x = random_double(), y = random_double(), *out = (double *)&scratch;
    sprintf(input, "%a, %a", x, y);
    SAME(fabs, x); SAME(fabsf, x); SAME(copysign, x, y); SAME(copysignf, x, y); SAME(nan, ""); SAME(nanf, "");
    SAME(frexp, x, scratch.wide); SAME(frexpf, x, scratch.wide); SAME(modf, x, out); SAME(modff, x, (float *)out);
    SAME(__fpclassify, x); SAME(__fpclassifyf, x); SAME(__isinf, x); SAME(__isinff, x);
    SAME_AS(__isnan, !f(x)); SAME_AS(__isnanf, !f(x)); SAME_AS(__finite, !f(x)); SAME_AS(__finitef, !f(x));
    SAME_AS(__signbit, !f(x)); SAME_AS(__signbitf, !f(x));
    SAME_AS(floorl, (double)f(x)); SAME_AS(truncl, (double)f(x)); SAME_AS(copysignl, (double)f(x, y));
    SAME_AS(frexpl, (double)f(x, scratch.wide));
}

static long copy_date(struct tm *date) {
    if (!date) return 0;
    strcpy(scratch.text + sizeof *date, date->tm_zone);
    date->tm_zone = NULL;
    memcpy(&scratch, date, offsetof(struct tm, tm_isdst) + sizeof date->tm_isdst);
    return 1 + date->tm_gmtoff;
}

static void compare_dates(void) {
    time_t time = random_bits(), other = random_bits();
    struct tm date, odd = {.tm_year = (short)time, .tm_mon = (char)other, .tm_mday = other % 999, .tm_sec = time % 9999};
    sprintf(input, "%ld, %ld", time, other);
    SAME(difftime, time, other);
    SAME_AS(gmtime, copy_date(f(&time)));
    SAME_AS(gmtime_r, copy_date(f(&time, &date)));
    SAME_AS(timegm, (date = odd, time = f(&date), time + copy_date(&date)));
}

/* Sums up the pairs that a comparator was shown, and their order. */
static uint64_t history;

static int by_first_byte(const void *left, const void *right) {
    const unsigned char *a = left, *b = right;
    history = (history * 31 + a[1]) * 31 + b[1];
    return *a - *b;
}

static int by_first_byte_times(const void *left, const void *right, void *factor) {
    return by_first_byte(left, right) * *(int *)factor;
}

static void compare_sorting(void) {
    size_t count = random_below(12), size = atoi(random_piece("2|4|8|12|40"));
    for (size_t i = 0; i < count; i++) scratch.text[i * size] = random_below(6), scratch.text[i * size + 1] = i;
    sprintf(input, "%zu items of %zu bytes", count, size);
    SAME_AS(qsort, (history = 0, f(&scratch, count, size, by_first_byte), history));
    SAME_AS(qsort_r, (history = 0, f(&scratch, count, size, by_first_byte_times, &(int){-1}), history));
    qsort(&scratch, count, size, by_first_byte);
    char key[2] = {random_below(6)};
    SAME_AS(bsearch, (history = 0, *scratch.pointers = f(key, &scratch, count, size, by_first_byte), history));
}

void compare_numbers(void) {
    compare_conversions();
    compare_integers();
    compare_floats();
    compare_dates();
    compare_sorting();
}
