/* From text to floating point. The syntax is read here, so that the search sees it. Short decimals are computed here
   too, exactly; the interpreter rounds the others. */

typedef unsigned long size_t;
typedef unsigned long long word;
enum { ERANGE = 34 };
extern int *__errno_location(void);
extern const char *__dtl_skip_space(const char *);
extern double __dtl_parse_float(const char *, size_t *, int);
extern int strncasecmp(const char *, const char *, size_t);

static double from_bits(word bits) {
    union { word bits; double value; } both = {bits};
    return both.value;
}

static int is_decimal(char c) { return (unsigned)c - '0' < 10; }
static int is_hexadecimal(char c) { return is_decimal(c) | (((unsigned)c | 32) - 'a' < 6); }

static size_t read_word(const char *text, double *value) {
    if (strncasecmp(text, "inf", 3) == 0) {
        *value = from_bits(0x7ffULL << 52);
        return strncasecmp(text + 3, "inity", 5) == 0 ? 8 : 3;
    }
    if (strncasecmp(text, "nan", 3) != 0) return 0;
    *value = from_bits(0xfffULL << 51);
    if (text[3] != '(') return 3;
    size_t at = 4;
    while (is_decimal(text[at]) | (((unsigned)text[at] | 32) - 'a' < 26) | (text[at] == '_')) at++;
    return text[at] == ')' ? at + 1 : 3;
}

static size_t read_exponent(const char *text, char letter) {
    if ((*text | 32) != letter) return 0;
    size_t at = text[1] == '-' || text[1] == '+' ? 2 : 1;
    if (!is_decimal(text[at])) return 0;
    while (is_decimal(text[at])) at++;
    return at;
}

static size_t read_number(const char *text, int is_float, double *value) {
    int is_hex = text[0] == '0' && (text[1] | 32) == 'x' && is_hexadecimal(text[text[2] == '.' ? 3 : 2]);
    size_t at = is_hex ? 2 : 0, digits = 0;
    word whole = 0, divisor = 1;
    int has_point = 0, is_nonzero = 0;
    for (;; at++) {
        if (is_hex ? is_hexadecimal(text[at]) : is_decimal(text[at])) {
            digits++;
            whole = whole * 10 + (text[at] - '0');
            is_nonzero |= text[at] != '0';
            if (has_point) divisor *= 10;
        } else if (!has_point && text[at] == '.') {
            has_point = 1;
        } else {
            break;
        }
    }
    if (digits == 0) return at == 0 ? read_word(text, value) : 0;

    size_t exponent = read_exponent(text + at, is_hex ? 'p' : 'e');
    if (!is_hex && exponent == 0 && digits <= (is_float ? 7U : 15U)) {
        if (divisor == 1) *value = (double)whole;
        else *value = is_float ? (float)whole / (float)divisor : (double)whole / (double)divisor;
        return at;
    }
    size_t used;
    *value = __dtl_parse_float(text, &used, is_float);
    int is_tiny = is_hex ? *value == 0 : *value < from_bits((is_float ? 897ULL : 1ULL) << 52);
    if (*value == from_bits(0x7ffULL << 52) || (is_tiny && is_nonzero)) *__errno_location() = ERANGE;
    return at + exponent;
}

static double convert(const char *text, char **end, int is_float) {
    const char *start = __dtl_skip_space(text);
    int is_negative = 0;
    if (*start == '-') is_negative = 1, start++;
    else if (*start == '+') start++;
    double value = 0;
    size_t used = read_number(start, is_float, &value);
    if (end) *end = (char *)(used != 0 ? start + used : text);
    return is_negative && used != 0 ? -value : value;
}

double strtod(const char *text, char **end) { return convert(text, end, 0); }
float strtof(const char *text, char **end) { return (float)convert(text, end, 1); }
long double strtold(const char *text, char **end) { return convert(text, end, 0); }
double atof(const char *text) { return convert(text, 0, 0); }
