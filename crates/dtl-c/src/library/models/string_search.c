/* Finding a character or a string in another. */

typedef unsigned long size_t;
extern int memcmp(const void *, const void *, size_t);
extern size_t strlen(const char *);
extern int strncmp(const char *, const char *, size_t);
extern int strncasecmp(const char *, const char *, size_t);

char *strchr(const char *text, int wanted) {
    for (; *text != (char)wanted; text++)
        if (*text == 0) return 0;
    return (char *)text;
}

char *strchrnul(const char *text, int wanted) {
    while (*text != (char)wanted && *text != 0) text++;
    return (char *)text;
}

char *strrchr(const char *text, int wanted) {
    const char *last = 0;
    for (;; text++) {
        if (*text == (char)wanted) last = text;
        if (*text == 0) return (char *)last;
    }
}

char *index(const char *text, int wanted) { return strchr(text, wanted); }
char *rindex(const char *text, int wanted) { return strrchr(text, wanted); }

void *memchr(const void *bytes, int wanted, size_t count) {
    const unsigned char *at = bytes;
    for (size_t i = 0; i < count; i++)
        if (at[i] == (unsigned char)wanted) return (void *)(at + i);
    return 0;
}

void *memrchr(const void *bytes, int wanted, size_t count) {
    const unsigned char *at = bytes;
    for (size_t i = count; i > 0; i--)
        if (at[i - 1] == (unsigned char)wanted) return (void *)(at + i - 1);
    return 0;
}

void *rawmemchr(const void *bytes, int wanted) { return memchr(bytes, wanted, -1UL); }

/* One comparison of the whole needle at each place, so that a single flip makes it match. */
char *strstr(const char *text, const char *needle) {
    size_t length = strlen(needle);
    for (; strncmp(text, needle, length) != 0; text++)
        if (*text == 0) return 0;
    return (char *)text;
}

char *strcasestr(const char *text, const char *needle) {
    size_t length = strlen(needle);
    for (; strncasecmp(text, needle, length) != 0; text++)
        if (*text == 0) return 0;
    return (char *)text;
}

void *memmem(const void *bytes, size_t count, const void *needle, size_t length) {
    const char *at = bytes;
    if (length > count) return 0;
    for (size_t i = 0; i <= count - length; i++)
        if (memcmp(at + i, needle, length) == 0) return (void *)(at + i);
    return 0;
}
