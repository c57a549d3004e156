/* Strings and arrays of wchar_t. */

typedef unsigned long size_t;
typedef int wchar_t;
extern void *__dtl_allocate(size_t);
extern void *memcpy(void *, const void *, size_t);
extern void *memmove(void *, const void *, size_t);
extern unsigned towlower(unsigned);

wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count) { return memcpy(to, from, count * sizeof *to); }
wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count) { return memmove(to, from, count * sizeof *to); }

wchar_t *wmemset(wchar_t *to, wchar_t value, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = value;
    return to;
}

int wmemcmp(const wchar_t *left, const wchar_t *right, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (left[i] != right[i]) return left[i] < right[i] ? -1 : 1;
    return 0;
}

wchar_t *wmemchr(const wchar_t *text, wchar_t wanted, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text[i] == wanted) return (wchar_t *)text + i;
    return 0;
}

size_t wcsnlen(const wchar_t *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length] != 0) length++;
    return length;
}

size_t wcslen(const wchar_t *text) { return wcsnlen(text, -1UL); }
wchar_t *wcscpy(wchar_t *to, const wchar_t *from) { return wmemcpy(to, from, wcslen(from) + 1); }
wchar_t *wcsdup(const wchar_t *text) { return wcscpy(__dtl_allocate((wcslen(text) + 1) * sizeof *text), text); }

wchar_t *wcsncpy(wchar_t *to, const wchar_t *from, size_t size) {
    size_t length = wcsnlen(from, size);
    wmemset(to + length, 0, size - length);
    return wmemcpy(to, from, length);
}

wchar_t *wcsncat(wchar_t *to, const wchar_t *from, size_t limit) {
    size_t length = wcsnlen(from, limit);
    wmemcpy(to + wcslen(to), from, length)[length] = 0;
    return to;
}

wchar_t *wcscat(wchar_t *to, const wchar_t *from) { return wcsncat(to, from, -1UL); }

int wcsncmp(const wchar_t *left, const wchar_t *right, size_t limit) {
    for (size_t i = 0; i < limit; i++) {
        if (left[i] != right[i]) return left[i] < right[i] ? -1 : 1;
        if (left[i] == 0) break;
    }
    return 0;
}

int wcscmp(const wchar_t *left, const wchar_t *right) { return wcsncmp(left, right, -1UL); }

wchar_t *wcschr(const wchar_t *text, wchar_t wanted) {
    for (; *text != wanted; text++)
        if (*text == 0) return 0;
    return (wchar_t *)text;
}

wchar_t *wcsrchr(const wchar_t *text, wchar_t wanted) {
    for (size_t i = wcslen(text) + 1; i > 0; i--)
        if (text[i - 1] == wanted) return (wchar_t *)text + i - 1;
    return 0;
}

wchar_t *wcsstr(const wchar_t *text, const wchar_t *needle) {
    size_t length = wcslen(needle);
    for (; wcsncmp(text, needle, length) != 0; text++)
        if (*text == 0) return 0;
    return (wchar_t *)text;
}

size_t wcsspn(const wchar_t *text, const wchar_t *set) {
    size_t length = 0;
    while (text[length] != 0 && wcschr(set, text[length])) length++;
    return length;
}

size_t wcscspn(const wchar_t *text, const wchar_t *set) {
    size_t length = 0;
    while (!wcschr(set, text[length])) length++;
    return length;
}

wchar_t *wcspbrk(const wchar_t *text, const wchar_t *set) {
    text += wcscspn(text, set);
    return *text != 0 ? (wchar_t *)text : 0;
}

wchar_t *wmempcpy(wchar_t *to, const wchar_t *from, size_t count) { return wmemcpy(to, from, count) + count; }
wchar_t *wcpcpy(wchar_t *to, const wchar_t *from) { return wcscpy(to, from) + wcslen(from); }
wchar_t *wcpncpy(wchar_t *to, const wchar_t *from, size_t size) { return wcsncpy(to, from, size) + wcsnlen(from, size); }
int wcscoll(const wchar_t *left, const wchar_t *right) { return wcscmp(left, right); }

size_t wcslcpy(wchar_t *to, const wchar_t *from, size_t size) {
    size_t length = wcslen(from), kept = length < size ? length : size - 1;
    if (size != 0) wmemcpy(to, from, kept)[kept] = 0;
    return length;
}

size_t wcslcat(wchar_t *to, const wchar_t *from, size_t size) {
    size_t used = wcsnlen(to, size);
    return used + wcslcpy(to + used, from, size - used);
}

int wcsncasecmp(const wchar_t *left, const wchar_t *right, size_t limit) {
    for (size_t i = 0; i < limit; i++) {
        if (towlower(left[i]) != towlower(right[i])) return (int)(towlower(left[i]) - towlower(right[i]));
        if (left[i] == 0) break;
    }
    return 0;
}

int wcscasecmp(const wchar_t *left, const wchar_t *right) { return wcsncasecmp(left, right, -1UL); }

wchar_t *wcstok(wchar_t *text, const wchar_t *separators, wchar_t **rest) {
    if (!text && !(text = *rest)) return 0;
    text += wcsspn(text, separators);
    *rest = *text != 0 ? wcspbrk(text, separators) : 0;
    if (*rest) *(*rest)++ = 0;
    return *text != 0 ? text : 0;
}
