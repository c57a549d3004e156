/* The forms of string functions that _FORTIFY_SOURCE calls. The interpreter checks every access anyway. */

typedef unsigned long size_t;
extern void abort(void);
extern void *memcpy(void *, const void *, size_t);
extern void *memmove(void *, const void *, size_t);
extern void *mempcpy(void *, const void *, size_t);
extern void *memset(void *, int, size_t);
extern char *strcpy(char *, const char *);
extern char *stpcpy(char *, const char *);
extern char *strcat(char *, const char *);
extern char *strncpy(char *, const char *, size_t);
extern char *stpncpy(char *, const char *, size_t);
extern char *strncat(char *, const char *, size_t);

void *__memcpy_chk(void *to, const void *from, size_t count, size_t room) { return memcpy(to, from, count); }
void *__memmove_chk(void *to, const void *from, size_t count, size_t room) { return memmove(to, from, count); }
void *__mempcpy_chk(void *to, const void *from, size_t count, size_t room) { return mempcpy(to, from, count); }
void *__memset_chk(void *to, int value, size_t count, size_t room) { return memset(to, value, count); }
void __explicit_bzero_chk(void *to, size_t count, size_t room) { memset(to, 0, count); }
char *__strcpy_chk(char *to, const char *from, size_t room) { return strcpy(to, from); }
char *__stpcpy_chk(char *to, const char *from, size_t room) { return stpcpy(to, from); }
char *__strcat_chk(char *to, const char *from, size_t room) { return strcat(to, from); }
char *__strncpy_chk(char *to, const char *from, size_t size, size_t room) { return strncpy(to, from, size); }
char *__stpncpy_chk(char *to, const char *from, size_t size, size_t room) { return stpncpy(to, from, size); }
char *__strncat_chk(char *to, const char *from, size_t limit, size_t room) { return strncat(to, from, limit); }

long __fdelt_chk(long descriptor) {
    if ((size_t)descriptor >= 1024) abort();
    return descriptor / 64;
}
