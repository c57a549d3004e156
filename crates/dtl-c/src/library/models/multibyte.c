/* Multibyte characters in the C locale: each is one byte of ASCII, and there is no shift state. */

typedef unsigned long size_t;
typedef int wchar_t;
enum { EILSEQ = 84 };
extern int *__errno_location(void);

static size_t invalid(void) {
    *__errno_location() = EILSEQ;
    return -1UL;
}

size_t __ctype_get_mb_cur_max(void) { return 1; }
unsigned btowc(int c) { return (unsigned)c < 128 ? (unsigned)c : -1U; }
int wctob(unsigned c) { return c < 128 ? (int)c : -1; }
int mbsinit(const void *state) { return !state || *(const int *)state == 0; }

size_t mbrtowc(wchar_t *wide, const char *bytes, size_t count, void *state) {
    (void)state;
    if (!bytes) return 0;
    if (count == 0) return -2UL;
    if ((unsigned char)*bytes >= 128) return invalid();
    if (wide) *wide = *bytes;
    return *bytes != 0;
}

size_t mbrlen(const char *bytes, size_t count, void *state) { return mbrtowc(0, bytes, count, state); }

int mbtowc(wchar_t *wide, const char *bytes, size_t count) {
    if (!bytes) return 0;
    int length = (int)mbrtowc(wide, bytes, *bytes == 0 ? 1 : count, 0);
    return length < 0 ? -1 : length;
}

int mblen(const char *bytes, size_t count) { return mbtowc(0, bytes, count); }

size_t wcrtomb(char *bytes, wchar_t wide, void *state) {
    (void)state;
    if (!bytes) return 1;
    if ((unsigned)wide >= 128) return invalid();
    *bytes = (char)wide;
    return 1;
}

int wctomb(char *bytes, wchar_t wide) { return bytes ? (int)wcrtomb(bytes, wide, 0) : 0; }

size_t mbstowcs(wchar_t *to, const char *from, size_t size) {
    for (size_t i = 0; !to || i < size; i++) {
        if ((unsigned char)from[i] >= 128) return invalid();
        if (to) to[i] = from[i];
        if (from[i] == 0) return i;
    }
    return size;
}

size_t wcstombs(char *to, const wchar_t *from, size_t size) {
    for (size_t i = 0; !to || i < size; i++) {
        if ((unsigned)from[i] >= 128) return invalid();
        if (to) to[i] = (char)from[i];
        if (from[i] == 0) return i;
    }
    return size;
}
