/* Copying and joining strings and bytes. */

typedef unsigned long size_t;
extern void *memcpy(void *, const void *, size_t);
extern void *memmove(void *, const void *, size_t);
extern void *memset(void *, int, size_t);
extern size_t strlen(const char *);

size_t strnlen(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length] != 0) length++;
    return length;
}

char *stpcpy(char *to, const char *from) {
    size_t length = strlen(from);
    memcpy(to, from, length + 1);
    return to + length;
}

char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }

char *stpncpy(char *to, const char *from, size_t size) {
    size_t length = strnlen(from, size);
    memcpy(to, from, length);
    memset(to + length, 0, size - length);
    return to + length;
}

char *strncpy(char *to, const char *from, size_t size) {
    stpncpy(to, from, size);
    return to;
}

char *strcat(char *to, const char *from) {
    strcpy(to + strlen(to), from);
    return to;
}

char *strncat(char *to, const char *from, size_t limit) {
    char *end = to + strlen(to);
    size_t length = strnlen(from, limit);
    memcpy(end, from, length);
    end[length] = 0;
    return to;
}

size_t strxfrm(char *to, const char *from, size_t size) {
    size_t length = strlen(from);
    if (size != 0) memcpy(to, from, length < size ? length + 1 : size);
    return length;
}

void *mempcpy(void *to, const void *from, size_t count) { return (char *)memcpy(to, from, count) + count; }

void *memccpy(void *to, const void *from, int last, size_t count) {
    unsigned char *out = to;
    const unsigned char *in = from;
    for (size_t i = 0; i < count; i++) {
        out[i] = in[i];
        if (in[i] == (unsigned char)last) return out + i + 1;
    }
    return 0;
}

void bcopy(const void *from, void *to, size_t count) { memmove(to, from, count); }
void bzero(void *bytes, size_t count) { memset(bytes, 0, count); }
void explicit_bzero(void *bytes, size_t count) { memset(bytes, 0, count); }

void swab(const void *from, void *to, long count) {
    const char *in = from;
    char *out = to;
    for (long i = 1; i < count; i += 2) {
        char first = in[i - 1], second = in[i];
        out[i - 1] = second;
        out[i] = first;
    }
}

size_t strlcpy(char *to, const char *from, size_t size) {
    size_t length = strlen(from), kept = length < size ? length : size - 1;
    if (size != 0) ((char *)memcpy(to, from, kept))[kept] = 0;
    return length;
}

size_t strlcat(char *to, const char *from, size_t size) {
    size_t used = strnlen(to, size);
    return used + strlcpy(to + used, from, size - used);
}
