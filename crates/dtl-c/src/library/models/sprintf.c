/* Formatted output to memory. */

typedef unsigned long size_t;
typedef __builtin_va_list va_list;
extern void *__dtl_allocate(size_t);
extern int __dtl_format(void *, char *, size_t, const char *, va_list);

int vsnprintf(char *to, size_t size, const char *format, va_list arguments) {
    return __dtl_format(0, to, size, format, arguments);
}

int vsprintf(char *to, const char *format, va_list arguments) { return vsnprintf(to, -1UL, format, arguments); }

int vasprintf(char **result, const char *format, va_list arguments) {
    va_list copy;
    __builtin_va_copy(copy, arguments);
    int length = vsnprintf(0, 0, format, copy);
    __builtin_va_end(copy);
    if (length < 0) return length;
    *result = __dtl_allocate(length + 1UL);
    return vsprintf(*result, format, arguments);
}

int snprintf(char *to, size_t size, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = vsnprintf(to, size, format, arguments);
    __builtin_va_end(arguments);
    return length;
}

int sprintf(char *to, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = vsprintf(to, format, arguments);
    __builtin_va_end(arguments);
    return length;
}

int asprintf(char **result, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = vasprintf(result, format, arguments);
    __builtin_va_end(arguments);
    return length;
}
