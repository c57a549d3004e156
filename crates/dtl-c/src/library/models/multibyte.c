/* Multibyte characters. In the C locale each is one byte of ASCII. A row may choose C.UTF-8 instead. */

typedef unsigned long size_t;
typedef int wchar_t;
enum { EILSEQ = 84, LONGEST = 6 };
extern int *__errno_location(void);

/* glibc's mbstate_t: the length of a character that has begun, how many of its bytes have come, and their bits. */
struct state {
    int count;
    unsigned bits;
};

static _Bool __dtl_is_utf8;

void *__dtl_locale(void) { return &__dtl_is_utf8; }

static size_t invalid(void) {
    *__errno_location() = EILSEQ;
    return -1UL;
}

static int is_surrogate(unsigned c) { return c - 0xD800 < 0x800; }

/* Of the character that starts with this byte, which is not ASCII. Zero if none does. */
static int length_from(unsigned char first) {
    if (first < 0xC2) return 0;
    return first < 0xE0 ? 2 : first < 0xF0 ? 3 : first < 0xF8 ? 4 : first < 0xFC ? 5 : first < 0xFE ? 6 : 0;
}

static size_t decode(wchar_t *wide, const unsigned char *bytes, size_t count, struct state *state) {
    int length = state->count >> 8, seen = state->count & 0xFF;
    size_t used = 0;
    unsigned bits;
    if (state->count != 0) {
        if (length < 2 || length > LONGEST || seen < 1 || seen >= length) return invalid();
        bits = state->bits >> 6 * (length - seen);
    } else if (*bytes < 128) {
        if (wide) *wide = *bytes;
        return *bytes != 0;
    } else {
        if ((length = length_from(*bytes)) == 0) return invalid();
        bits = *bytes & 0x7F >> length;
        seen = used = 1;
    }
    for (; seen < length; seen++, used++) {
        if (used == count) {
            state->count = length << 8 | seen;
            state->bits = bits << 6 * (length - seen);
            return -2UL;
        }
        if ((bytes[used] & 0xC0) != 0x80) return invalid();
        bits = bits << 6 | (bytes[used] & 0x3F);
    }
    if ((length > 2 && bits >> (5 * length - 4) == 0) || is_surrogate(bits)) return invalid();
    state->count = 0;
    if (wide) *wide = bits;
    return used;
}

static size_t encode(char *bytes, unsigned c) {
    int length = 2;
    if (c > 0x7FFFFFFF || is_surrogate(c)) return invalid();
    while (c >> (5 * length + 1) != 0) length++;
    for (int i = length - 1; i > 0; i--, c >>= 6) bytes[i] = (char)(0x80 | (c & 0x3F));
    *bytes = (char)(0xFF00 >> length | c);
    return length;
}

size_t __ctype_get_mb_cur_max(void) { return __dtl_is_utf8 ? LONGEST : 1; }
unsigned btowc(int c) { return (unsigned)c < 128 ? (unsigned)c : -1U; }
int wctob(unsigned c) { return c < 128 ? (int)c : -1; }
int mbsinit(const void *state) { return !state || *(const int *)state == 0; }

size_t mbrtowc(wchar_t *wide, const char *bytes, size_t count, void *state) {
    static struct state own;
    if (!bytes) return __dtl_is_utf8 ? mbrtowc(0, "", 1, state) : 0;
    if (count == 0) return -2UL;
    if (__dtl_is_utf8) return decode(wide, (const unsigned char *)bytes, count, state ? state : &own);
    if ((unsigned char)*bytes >= 128) return invalid();
    if (wide) *wide = *bytes;
    return *bytes != 0;
}

size_t mbrlen(const char *bytes, size_t count, void *state) {
    static struct state own;
    return mbrtowc(0, bytes, count, state ? state : &own);
}

int mbtowc(wchar_t *wide, const char *bytes, size_t count) {
    struct state state = {0, 0};
    if (!bytes) return 0;
    int length = (int)mbrtowc(wide, bytes, *bytes == 0 ? 1 : count, &state);
    return length < 0 ? -1 : length;
}

int mblen(const char *bytes, size_t count) { return mbtowc(0, bytes, count); }

size_t wcrtomb(char *bytes, wchar_t wide, void *state) {
    (void)state;
    if (!bytes) return 1;
    if ((unsigned)wide >= 128) return __dtl_is_utf8 ? encode(bytes, wide) : invalid();
    *bytes = (char)wide;
    return 1;
}

int wctomb(char *bytes, wchar_t wide) { return bytes ? (int)wcrtomb(bytes, wide, 0) : 0; }

size_t mbstowcs(wchar_t *to, const char *from, size_t size) {
    for (size_t i = 0; !to || i < size; i++) {
        struct state state = {0, 0};
        size_t length = mbrtowc(to ? to + i : 0, from, LONGEST, &state);
        if (length == 0) return i;
        if (length == -1UL) return length;
        from += length;
    }
    return size;
}

size_t wcstombs(char *to, const wchar_t *from, size_t size) {
    size_t used = 0;
    for (; !to || used < size; from++) {
        char bytes[LONGEST];
        size_t length = wcrtomb(bytes, *from, 0);
        if (length == -1UL) return length;
        if (to && length > size - used) break;
        for (size_t i = 0; to && i < length; i++) to[used + i] = bytes[i];
        if (*from == 0) break;
        used += length;
    }
    return used;
}
