/* What the conversions of printf and scanf have in common. */

typedef unsigned long size_t;
typedef unsigned long long word;

/* Reads a width or a precision, and gives the text after it. */
const char *__dtl_read_count(const char *format, size_t *count) {
    for (*count = 0; (unsigned)*format - '0' < 10; format++) *count = *count * 10 + (*format - '0');
    return format;
}

/* Reads a length modifier as the size of an integer in bytes; 16 stands for `L`. */
const char *__dtl_read_size(const char *format, int *size) {
    switch (*format) {
    case 'h': *size = format[1] == 'h' ? 1 : 2; return format + (format[1] == 'h' ? 2 : 1);
    case 'l': *size = format[1] == 'l' ? 8 : sizeof(long); return format + (format[1] == 'l' ? 2 : 1);
    case 'j': case 'q': *size = 8; return format + 1;
    case 'z': case 't': *size = sizeof(size_t); return format + 1;
    case 'L': *size = 16; return format + 1;
    default: *size = sizeof(int); return format;
    }
}

void __dtl_store_integer(void *to, int size, word value) {
    if (size == 1) *(char *)to = (char)value;
    else if (size == 2) *(short *)to = (short)value;
    else if (size == 4) *(__INT32_TYPE__ *)to = (__INT32_TYPE__)value;
    else *(word *)to = value;
}
