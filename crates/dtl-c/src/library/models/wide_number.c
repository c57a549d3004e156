/* From wide text to numbers. Only ASCII can be a part of a number, so the narrow functions do the work. */

typedef unsigned long size_t;
typedef int wchar_t;
extern size_t wcslen(const wchar_t *);
extern long strtol(const char *, char **, int);
extern unsigned long strtoul(const char *, char **, int);
extern double strtod(const char *, char **);
extern float strtof(const char *, char **);

enum kind { SIGNED, UNSIGNED, DOUBLE, FLOAT };
struct number { size_t bits; double real; };

static struct number convert(const wchar_t *text, wchar_t **end, int base, enum kind kind) {
    size_t length = wcslen(text);
    char narrow[length + 1], *stop = 0;
    struct number number = {0, 0};
    for (size_t i = 0; i <= length; i++) narrow[i] = (char)(text[i] & -((unsigned)text[i] < 128));
    if (kind == SIGNED) number.bits = strtol(narrow, &stop, base);
    else if (kind == UNSIGNED) number.bits = strtoul(narrow, &stop, base);
    else number.real = kind == DOUBLE ? strtod(narrow, &stop) : strtof(narrow, &stop);
    if (end && stop) *end = (wchar_t *)text + (stop - narrow);
    return number;
}

long wcstol(const wchar_t *text, wchar_t **end, int base) { return convert(text, end, base, SIGNED).bits; }
long long wcstoll(const wchar_t *text, wchar_t **end, int base) { return wcstol(text, end, base); }
long wcstoimax(const wchar_t *text, wchar_t **end, int base) { return wcstol(text, end, base); }
unsigned long wcstoul(const wchar_t *text, wchar_t **end, int base) { return convert(text, end, base, UNSIGNED).bits; }
unsigned long long wcstoull(const wchar_t *text, wchar_t **end, int base) { return wcstoul(text, end, base); }
unsigned long wcstoumax(const wchar_t *text, wchar_t **end, int base) { return wcstoul(text, end, base); }
double wcstod(const wchar_t *text, wchar_t **end) { return convert(text, end, 0, DOUBLE).real; }
float wcstof(const wchar_t *text, wchar_t **end) { return (float)convert(text, end, 0, FLOAT).real; }
long double wcstold(const wchar_t *text, wchar_t **end) { return wcstod(text, end); }
