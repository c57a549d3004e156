/* Plain output to stdout and stderr. */

typedef unsigned long size_t;
extern void *stdout, *stderr;
extern void __dtl_output(void *, const char *, size_t);
extern int *__errno_location(void);
extern size_t strlen(const char *);
extern char *strerror(int);

static int put_character(int c, void *stream) {
    char byte = (char)c;
    __dtl_output(stream, &byte, 1);
    return (unsigned char)c;
}

static size_t put_string(const char *text, void *stream) {
    size_t length = strlen(text);
    __dtl_output(stream, text, length);
    return length;
}

static size_t put_items(const void *items, size_t size, size_t count, void *stream) {
    if (size * count == 0) return 0;
    __dtl_output(stream, items, size * count);
    return count;
}

int fputc(int c, void *stream) { return put_character(c, stream); }
int fputc_unlocked(int c, void *stream) { return put_character(c, stream); }
int putc(int c, void *stream) { return put_character(c, stream); }
int putc_unlocked(int c, void *stream) { return put_character(c, stream); }
int putchar(int c) { return put_character(c, stdout); }
int putchar_unlocked(int c) { return put_character(c, stdout); }
int fputs(const char *text, void *stream) { return put_string(text, stream), 1; }
int fputs_unlocked(const char *text, void *stream) { return put_string(text, stream), 1; }
int fflush(void *stream) { return 0; }
int fflush_unlocked(void *stream) { return 0; }

size_t fwrite(const void *items, size_t size, size_t count, void *stream) {
    return put_items(items, size, count, stream);
}

size_t fwrite_unlocked(const void *items, size_t size, size_t count, void *stream) {
    return put_items(items, size, count, stream);
}

int puts(const char *text) {
    size_t length = put_string(text, stdout);
    put_character('\n', stdout);
    return (int)length + 1;
}

void perror(const char *subject) {
    if (subject && *subject != 0) {
        put_string(subject, stderr);
        put_string(": ", stderr);
    }
    put_string(strerror(*__errno_location()), stderr);
    put_character('\n', stderr);
}
