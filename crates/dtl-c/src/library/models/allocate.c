/* The kin of malloc. Every object of the interpreter is aligned for any purpose. */

typedef unsigned long size_t;
enum { ENOMEM = 12, EINVAL = 22 };
extern int *__errno_location(void);
extern void *__dtl_allocate(size_t);
extern void *malloc(size_t);
extern void *realloc(void *, size_t);
extern void *memcpy(void *, const void *, size_t);
extern size_t strlen(const char *);
extern size_t strnlen(const char *, size_t);

char *strdup(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(__dtl_allocate(size), text, size);
}

char *strndup(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    char *copy = memcpy(__dtl_allocate(length + 1), text, length);
    copy[length] = 0;
    return copy;
}

void *reallocarray(void *old, size_t count, size_t size) {
    if (size != 0 && count > (size_t)-1 / size) {
        *__errno_location() = ENOMEM;
        return 0;
    }
    return realloc(old, count * size);
}

void *memalign(size_t alignment, size_t size) {
    if (alignment <= 1UL << 63) return malloc(size);
    *__errno_location() = EINVAL;
    return 0;
}

void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0) return EINVAL;
    void *block = malloc(size);
    if (!block) return ENOMEM;
    *result = block;
    return 0;
}
