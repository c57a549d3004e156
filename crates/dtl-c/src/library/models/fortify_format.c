/* The forms of printf that _FORTIFY_SOURCE calls. The interpreter checks every access anyway, and the flag only
   forbids %n in a writable format. */

typedef unsigned long size_t;
typedef __builtin_va_list va_list;
extern void *stdout;
extern int __dtl_format(void *, char *, size_t, const char *, va_list);
extern int vasprintf(char **, const char *, va_list);
extern void abort(void);

int __vsnprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, va_list arguments) {
    if (size > room) abort();
    return __dtl_format(0, to, size, format, arguments);
}

int __vsprintf_chk(char *to, int flag, size_t room, const char *format, va_list arguments) {
    return __dtl_format(0, to, -1UL, format, arguments);
}

int __vasprintf_chk(char **result, int flag, const char *format, va_list arguments) {
    return vasprintf(result, format, arguments);
}

int __vfprintf_chk(void *stream, int flag, const char *format, va_list arguments) {
    return __dtl_format(stream, 0, 0, format, arguments);
}

int __vprintf_chk(int flag, const char *format, va_list arguments) {
    return __dtl_format(stdout, 0, 0, format, arguments);
}

int __snprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = __vsnprintf_chk(to, size, flag, room, format, arguments);
    __builtin_va_end(arguments);
    return length;
}

int __sprintf_chk(char *to, int flag, size_t room, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = __dtl_format(0, to, -1UL, format, arguments);
    __builtin_va_end(arguments);
    return length;
}

int __asprintf_chk(char **result, int flag, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = vasprintf(result, format, arguments);
    __builtin_va_end(arguments);
    return length;
}

int __fprintf_chk(void *stream, int flag, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = __dtl_format(stream, 0, 0, format, arguments);
    __builtin_va_end(arguments);
    return length;
}

int __printf_chk(int flag, const char *format, ...) {
    va_list arguments;
    __builtin_va_start(arguments, format);
    int length = __dtl_format(stdout, 0, 0, format, arguments);
    __builtin_va_end(arguments);
    return length;
}
