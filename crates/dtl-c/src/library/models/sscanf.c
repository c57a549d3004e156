/* Formatted input from a string. */

typedef unsigned long size_t;
typedef unsigned long long word;
typedef __builtin_va_list va_list;
enum { EOF = -1, LONGEST_FLOAT = 511 };
extern void __dtl_unsupported(const char *);
extern const char *__dtl_skip_space(const char *);
extern const char *__dtl_read_count(const char *, size_t *);
extern const char *__dtl_read_size(const char *, int *);
extern void __dtl_store_integer(void *, int, word);
extern size_t __dtl_read_integer(const char *, size_t, unsigned, int, int, word, word *);
extern double strtod(const char *, char **);
extern float strtof(const char *, char **);
extern void *memcpy(void *, const void *, size_t);
extern size_t strnlen(const char *, size_t);

static int is_space(char c) { return (c == ' ') | ((unsigned)c - '\t' < 5); }

/* Each reader gives the number of characters that it used, or 0 if they do not match. `to` is NULL after a `*`. */

static size_t read_integer(const char *text, size_t width, char conversion, int size, void *to) {
    unsigned base = conversion == 'i' ? 0 : conversion == 'o' ? 8 : conversion == 'd' || conversion == 'u' ? 10 : 16;
    word value;
    size_t used = __dtl_read_integer(text, width, base, conversion == 'd' || conversion == 'i', 1, size < 8 ? -1UL : -1ULL, &value);
    if (used != 0 && to) __dtl_store_integer(to, conversion == 'p' ? (int)sizeof to : size, value);
    return used;
}

/* scanf cannot put characters back, so it also takes an exponent's letter and sign that no digit follows. */
static size_t unfinished_exponent(const char *text, const char *end) {
    char letter = 'e';
    for (; text < end; text++) {
        char c = *text | 32;
        if (c == 'x') letter = 'p';
        if (c == letter || c == 'n') return 0;
    }
    if ((*end | 32) != letter) return 0;
    return end[1] == '-' || end[1] == '+' ? 2 : 1;
}

static size_t read_float(const char *text, size_t width, int size, void *to) {
    char cut[LONGEST_FLOAT + 1], *end;
    if (width <= LONGEST_FLOAT) {
        size_t length = strnlen(text, width);
        cut[length] = 0;
        text = memcpy(cut, text, length);
    }
    double value = size == 4 ? strtof(text, &end) : strtod(text, &end);
    if (end == text) return 0;
    const char *digits = text + (*text == '-' || *text == '+');
    if (end == digits + 1 && *digits == '0' && (*end | 32) == 'x') return 0;
    if (to && size == 4) *(float *)to = (float)value;
    else if (to && size == 8) *(double *)to = value;
    else if (to) *(long double *)to = value;
    return end - text + unfinished_exponent(digits, end);
}

static size_t keep(const char *text, size_t length, int is_string, char *to) {
    if (length != 0 && to) {
        memcpy(to, text, length);
        if (is_string) to[length] = 0;
    }
    return length;
}

static size_t read_word(const char *text, size_t width, char *to) {
    size_t length = 0;
    while (length < width && text[length] != 0 && !is_space(text[length])) length++;
    return keep(text, length, 1, to);
}

static int is_in_set(unsigned char c, const unsigned char *set, size_t count) {
    int found = 0;
    for (size_t i = 0; i < count; i++) {
        if (set[i] == '-' && i > 0 && i + 1 < count && set[i - 1] <= set[i + 1])
            found |= (unsigned)c - set[i - 1] <= (unsigned)set[i + 1] - set[i - 1];
        else
            found |= c == set[i];
    }
    return found;
}

/* Moves the format from behind the `[` to behind the `]`. */
static size_t read_set(const char *text, size_t width, const char **format, char *to) {
    int is_negated = **format == '^';
    const char *set = *format + is_negated;
    size_t count = *set == ']', length = 0;
    for (; set[count] != ']'; count++)
        if (set[count] == 0) return 0;
    *format = set + count + 1;
    while (length < width && text[length] != 0 &&
           is_in_set(text[length], (const unsigned char *)set, count) != is_negated)
        length++;
    return keep(text, length, 1, to);
}

int vsscanf(const char *start, const char *format, va_list arguments) {
    const char *text = start;
    int assigned = 0;
    while (*format != 0) {
        char c = *format++;
        if (is_space(c)) {
            text = __dtl_skip_space(text);
            continue;
        }
        if (c != '%' || *format == '%') {
            if (c == '%') format++, text = __dtl_skip_space(text);
            if (*text != c) return *text == 0 && assigned == 0 ? EOF : assigned;
            text++;
            continue;
        }

        int is_dropped = *format == '*', size;
        size_t width, used = 0;
        format = __dtl_read_size(__dtl_read_count(format + is_dropped, &width), &size);
        c = *format++;
        if (c == 0) break;
        if (width == 0) width = c == 'c' ? 1 : -1UL;
        if (c == '$' || c == 'm' || (format[-2] == 'l' && (c == 'c' || c == 's' || c == '[')))
            __dtl_unsupported("a scanf conversion that is numbered, allocates or reads wide characters");
        void *to = is_dropped ? 0 : __builtin_va_arg(arguments, void *);
        /* A NULL that was passed must fault here, and not be taken for a `*`. */
        if (!is_dropped && !to) *(volatile char *)to = 0;
        if (c == 'n') {
            if (to) __dtl_store_integer(to, size, text - start);
            continue;
        }

        if (c != 'c' && c != '[') text = __dtl_skip_space(text);
        if (*text == 0) return assigned == 0 ? EOF : assigned;
        switch (c) {
        case 'd': case 'i': case 'u': case 'o': case 'x': case 'X': case 'p':
            used = read_integer(text, width, c, size, to);
            break;
        case 'a': case 'e': case 'f': case 'g': case 'A': case 'E': case 'F': case 'G':
            used = read_float(text, width, format[-2] == 'l' ? 8 : size, to);
            break;
        case 'c': used = keep(text, strnlen(text, width), 0, to); break;
        case 's': used = read_word(text, width, to); break;
        case '[': used = read_set(text, width, &format, to); break;
        }
        if (used == 0) break;
        text += used;
        assigned += !is_dropped;
    }
    return assigned;
}

int sscanf(const char *text, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int assigned = vsscanf(text, format, arguments);
    __builtin_va_end(arguments);
    return assigned;
}
