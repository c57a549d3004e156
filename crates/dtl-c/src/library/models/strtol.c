/* From text to integers. */

typedef unsigned long size_t;
typedef unsigned long long word;
enum { EINVAL = 22, ERANGE = 34 };
/* No number of so few digits overflows, in any base; skipping the check spares the solver. */
enum { SAFE_DIGITS = 12 };
/* The front end sets this to 1 where the C library follows C23. */
enum { READS_BINARY = 0 };
extern int *__errno_location(void);

const char *__dtl_skip_space(const char *text) {
    while ((*text == ' ') | ((unsigned)*text - '\t' < 5)) text++;
    return text;
}

static unsigned digit_value(char c, unsigned base) {
    unsigned digit = (unsigned)c - '0';
    if (base <= 10 || digit < 10) return digit;
    unsigned letter = ((unsigned)c | 32) - 'a';
    return letter < 26 ? letter + 10 : base;
}

/* Reads a sign, a prefix and digits from at most `limit` characters, and says how many it used: 0 for no number.
   `top` is the largest unsigned number of the result's size.
   A "0x" with no digit behind it is the number 0, after which strtol stops at the "x" and scanf behind it. */
size_t __dtl_read_integer(const char *text, size_t limit, unsigned base, int is_signed, int is_scanf, word top,
                          word *result) {
    size_t at = 0, prefix = 0;
    word value = 0;
    int is_negative = 0, overflows = 0;
    if (*text == '-') is_negative = 1, at++;
    else if (*text == '+') at++;

    if (READS_BINARY && (base == 0 || base == 2) && at + 1 < limit && text[at] == '0' && (text[at + 1] | 32) == 'b')
        base = 2, prefix = 2;
    if ((base == 0 || base == 16) && at < limit && text[at] == '0') {
        if (at + 1 < limit && (text[at + 1] | 32) == 'x') base = 16, prefix = 2;
        else if (base == 0) base = 8;
    }
    if (base == 0) base = 10;

    size_t first = at + prefix;
    for (at = first; at < limit; at++) {
        unsigned digit = digit_value(text[at], base);
        if (digit >= base) break;
        if (at - first >= SAFE_DIGITS && (value > -1ULL / base || value * base > -1ULL - digit)) overflows = 1;
        value = value * base + digit;
    }
    word highest = is_signed ? (top >> 1) + is_negative : top;
    if (overflows || ((top != -1ULL || at - first > SAFE_DIGITS) && value > highest)) {
        *__errno_location() = ERANGE;
        *result = highest;
    } else {
        *result = is_negative ? -value : value;
    }
    if (at > first) return at;
    return prefix == 0 ? 0 : is_scanf ? at : at - 1;
}

static word convert(const char *text, char **end, int base, int is_signed, word top) {
    if (base < 0 || base == 1 || base > 36) {
        *__errno_location() = EINVAL;
        return 0;
    }
    const char *start = __dtl_skip_space(text);
    word value;
    size_t used = __dtl_read_integer(start, (size_t)-1, base, is_signed, 0, top, &value);
    if (end) *end = (char *)(used != 0 ? start + used : text);
    return value;
}

long strtol(const char *text, char **end, int base) { return convert(text, end, base, 1, -1UL); }
long long strtoll(const char *text, char **end, int base) { return convert(text, end, base, 1, -1ULL); }
long long strtoimax(const char *text, char **end, int base) { return convert(text, end, base, 1, -1ULL); }
unsigned long strtoul(const char *text, char **end, int base) { return convert(text, end, base, 0, -1UL); }
unsigned long long strtoull(const char *text, char **end, int base) { return convert(text, end, base, 0, -1ULL); }
unsigned long long strtoumax(const char *text, char **end, int base) { return convert(text, end, base, 0, -1ULL); }
int atoi(const char *text) { return (int)convert(text, 0, 10, 1, -1UL); }
long atol(const char *text) { return convert(text, 0, 10, 1, -1UL); }
long long atoll(const char *text) { return convert(text, 0, 10, 1, -1ULL); }
