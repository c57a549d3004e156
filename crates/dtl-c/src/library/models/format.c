/* The conversions of the printf family. */

typedef unsigned long size_t;
typedef unsigned long long word;
typedef __builtin_va_list va_list;
enum { EINVAL = 22, EOVERFLOW = 75, INT_MAX = -1U >> 1 };
extern int *__errno_location(void);
extern void *__dtl_allocate(size_t);
extern void __dtl_output(void *, const char *, size_t);
extern int __dtl_format_float(char *, size_t, const char *, double);
extern void __dtl_unsupported(const char *);
extern const char *__dtl_read_count(const char *, size_t *);
extern const char *__dtl_read_size(const char *, int *);
extern void __dtl_store_integer(void *, int, word);
extern void free(void *);
extern void *memcpy(void *, const void *, size_t);
extern void *memset(void *, int, size_t);
extern size_t strlen(const char *);
extern size_t strnlen(const char *, size_t);
extern char *strerror(int);

/* A stream, or else a buffer with room for so many characters. */
struct sink {
    void *stream;
    char *buffer;
    size_t room, length;
};

struct field {
    int is_left, is_alternate, is_zero_padded, has_precision, size;
    char positive_sign, conversion;
    size_t width, precision;
};

static void put(struct sink *sink, const char *bytes, size_t count) {
    if (count == 0) return;
    if (sink->stream) {
        __dtl_output(sink->stream, bytes, count);
    } else if (sink->length < sink->room) {
        size_t left = sink->room - sink->length;
        memcpy(sink->buffer + sink->length, bytes, count < left ? count : left);
    }
    sink->length += count;
}

static void repeat(struct sink *sink, char c, size_t count) {
    char run[64];
    if (count == 0) return;
    memset(run, c, sizeof run);
    for (; count > sizeof run; count -= sizeof run) put(sink, run, sizeof run);
    put(sink, run, count);
}

/* The text is a sign or a base of `prefix` characters, then the digits; `zeros` go between them. */
static void put_field(struct sink *sink, const struct field *field, const char *text, size_t length, size_t prefix,
                      size_t zeros) {
    size_t padding = field->width != 0 && field->width > length + zeros ? field->width - length - zeros : 0;
    if (field->is_zero_padded && !field->is_left) zeros += padding, padding = 0;
    if (!field->is_left) repeat(sink, ' ', padding);
    put(sink, text, prefix);
    repeat(sink, '0', zeros);
    put(sink, text + prefix, length - prefix);
    if (field->is_left) repeat(sink, ' ', padding);
}

static void put_text(struct sink *sink, struct field *field, const char *text, size_t length) {
    field->is_zero_padded = 0;
    put_field(sink, field, text, length, 0, 0);
}

static void put_string(struct sink *sink, struct field *field, const char *text) {
    if (!text) text = field->has_precision && field->precision < 6 ? "" : "(null)";
    put_text(sink, field, text, field->has_precision ? strnlen(text, field->precision) : strlen(text));
}

static void put_integer(struct sink *sink, struct field *field, word value, char sign) {
    char text[72], c = field->conversion;
    unsigned base = c == 'o' ? 8 : (c | 32) == 'x' ? 16 : (c | 32) == 'b' ? 2 : 10;
    size_t prefix = 0, digits = 1;
    if (sign != 0) text[prefix++] = sign;
    if (field->is_alternate && (base == 16 || base == 2) && value != 0) text[prefix++] = '0', text[prefix++] = c;

    /* Counting by comparisons keeps divisions out of the branches. */
    for (word power = base; value >= power; power *= base) {
        digits++;
        if (power > -1ULL / base) break;
    }
    if (field->has_precision && field->precision == 0 && value == 0) digits = 0;
    size_t zeros = field->precision > digits ? field->precision - digits : 0;
    if (field->is_alternate && base == 8 && zeros == 0 && (digits == 0 || value != 0)) zeros = 1;
    for (size_t i = digits; i > 0; i--, value /= base) {
        unsigned digit = value % base;
        text[prefix + i - 1] = (char)(base == 16 ? '0' + digit + (digit > 9) * (c == 'x' ? 39 : 7) : '0' + digit);
    }
    if (field->has_precision) field->is_zero_padded = 0;
    put_field(sink, field, text, prefix + digits, prefix, zeros);
}

static void put_signed(struct sink *sink, struct field *field, long long value) {
    if (field->size == 1) value = (signed char)value;
    if (field->size == 2) value = (short)value;
    if (value < 0) put_integer(sink, field, -(word)value, '-');
    else put_integer(sink, field, value, field->positive_sign);
}

static void put_unsigned(struct sink *sink, struct field *field, word value) {
    put_integer(sink, field, field->size < 4 ? value & ((1UL << 8 * field->size) - 1) : value, 0);
}

static void put_pointer(struct sink *sink, struct field *field, void *pointer) {
    field->conversion = 'x';
    field->is_alternate = 1;
    if (pointer) put_integer(sink, field, (size_t)pointer, field->positive_sign);
    else put_text(sink, field, "(nil)", 5);
}

static void put_float(struct sink *sink, struct field *field, double value) {
    if (sizeof value < 8) __dtl_unsupported("printf of a double that has 32 bits");
    char conversion[32], *at = conversion + sizeof conversion;
    *--at = 0;
    *--at = field->conversion;
    if (field->has_precision) {
        size_t rest = field->precision;
        do *--at = (char)('0' + rest % 10);
        while ((rest /= 10) != 0);
        *--at = '.';
    }
    if (field->is_alternate) *--at = '#';
    if (field->positive_sign != 0) *--at = field->positive_sign;
    *--at = '%';

    /* The largest double has 309 digits before its point. */
    size_t size = field->precision + 330;
    char *text = __dtl_allocate(size);
    size_t length = __dtl_format_float(text, size, at, value);
    size_t prefix = *text == '-' || *text == '+' || *text == ' ';
    if (text[prefix] > '9') field->is_zero_padded = 0;
    else if ((field->conversion | 32) == 'a') prefix += 2;
    put_field(sink, field, text, length, prefix, 0);
    free(text);
}

static const char *read_flags(const char *format, struct field *field) {
    for (;; format++) {
        switch (*format) {
        case '-': field->is_left = 1; break;
        case '#': field->is_alternate = 1; break;
        case '0': field->is_zero_padded = 1; break;
        case '+': field->positive_sign = '+'; break;
        case ' ': field->positive_sign = field->positive_sign == '+' ? '+' : ' '; break;
        case '\'': break;
        default: return format;
        }
    }
}

/* Writes to the stream if there is one, or else at most `size` bytes, the NUL included, to the buffer. */
int __dtl_format(void *stream, char *buffer, size_t size, const char *format, va_list arguments) {
    struct sink sink = {stream, buffer, size != 0 ? size - 1 : 0, 0};
    int error = 0;
    while (error == 0) {
        size_t plain = 0;
        while (format[plain] != 0 && format[plain] != '%') plain++;
        put(&sink, format, plain);
        if (format[plain] == 0) break;

        struct field field = {0};
        format = read_flags(format + plain + 1, &field);
        if (*format == '*') {
            long width = __builtin_va_arg(arguments, int);
            if (width < 0) field.is_left = 1, width = -width;
            field.width = width;
            format++;
        } else {
            format = __dtl_read_count(format, &field.width);
        }
        if (*format == '.' && format[1] == '*') {
            int precision = __builtin_va_arg(arguments, int);
            if (precision >= 0) field.has_precision = 1, field.precision = precision;
            format += 2;
        } else if (*format == '.') {
            field.has_precision = 1;
            format = __dtl_read_count(format + 1, &field.precision);
        }
        format = __dtl_read_size(format, &field.size);
        field.conversion = *format++;
        if (field.width > INT_MAX || field.precision > INT_MAX) {
            error = EOVERFLOW;
            break;
        }

        if (format[-2] == 'l' && (field.conversion == 'c' || field.conversion == 's'))
            __dtl_unsupported("printf of wide characters");
        switch (field.conversion) {
        case 'd': case 'i':
            if (field.size <= (int)sizeof(int)) put_signed(&sink, &field, __builtin_va_arg(arguments, int));
            else if (sizeof(int) < 4 && field.size == 4) put_signed(&sink, &field, __builtin_va_arg(arguments, long));
            else put_signed(&sink, &field, __builtin_va_arg(arguments, long long));
            break;
        case 'u': case 'o': case 'x': case 'X': case 'b': case 'B':
            if (field.size <= (int)sizeof(int)) put_unsigned(&sink, &field, __builtin_va_arg(arguments, unsigned));
            else if (sizeof(int) < 4 && field.size == 4) put_unsigned(&sink, &field, __builtin_va_arg(arguments, unsigned long));
            else put_unsigned(&sink, &field, __builtin_va_arg(arguments, word));
            break;
        case 'a': case 'e': case 'f': case 'g': case 'A': case 'E': case 'F': case 'G':
            if (field.size < 16) put_float(&sink, &field, __builtin_va_arg(arguments, double));
            else put_float(&sink, &field, (double)__builtin_va_arg(arguments, long double));
            break;
        case 'c': {
            char c = (char)__builtin_va_arg(arguments, int);
            put_text(&sink, &field, &c, 1);
            break;
        }
        case 's': put_string(&sink, &field, __builtin_va_arg(arguments, const char *)); break;
        case 'm': put_string(&sink, &field, strerror(*__errno_location())); break;
        case 'p': put_pointer(&sink, &field, __builtin_va_arg(arguments, void *)); break;
        case 'n': __dtl_store_integer(__builtin_va_arg(arguments, void *), field.size, sink.length); break;
        case '%': put(&sink, "%", 1); break;
        case 0: error = EINVAL; break;
        default: __dtl_unsupported("a printf conversion that is numbered or unknown");
        }
    }
    if (size != 0) buffer[sink.length < sink.room ? sink.length : sink.room] = 0;
    if (error == 0) return (int)sink.length;
    *__errno_location() = error;
    return -1;
}
