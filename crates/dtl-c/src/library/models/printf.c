/* Formatted output to stdout and stderr. */

typedef unsigned long size_t;
typedef __builtin_va_list va_list;
extern void *stdout;
extern int __dtl_format(void *, char *, size_t, const char *, va_list);

int vfprintf(void *stream, const char *format, va_list arguments) {
    return __dtl_format(stream, 0, 0, format, arguments);
}

int vprintf(const char *format, va_list arguments) { return __dtl_format(stdout, 0, 0, format, arguments); }

int fprintf(void *stream, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = __dtl_format(stream, 0, 0, format, arguments);
    __builtin_va_end(arguments);
    return length;
}

int printf(const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = __dtl_format(stdout, 0, 0, format, arguments);
    __builtin_va_end(arguments);
    return length;
}
