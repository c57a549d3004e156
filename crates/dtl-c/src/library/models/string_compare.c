/* Comparisons beyond those that the interpreter has built in. */

typedef unsigned long size_t;
extern int memcmp(const void *, const void *, size_t);
extern int strcmp(const char *, const char *);

int bcmp(const void *left, const void *right, size_t count) { return memcmp(left, right, count); }
int strcoll(const char *left, const char *right) { return strcmp(left, right); }

static int is_digit(unsigned c) { return c - '0' < 10; }

/* Whole numbers compare by value. Digits that start with a zero are a fraction, and more zeros come first. */
int strverscmp(const char *left, const char *right) {
    const unsigned char *a = (const unsigned char *)left, *b = (const unsigned char *)right;
    size_t at = 0, number = 0;
    int only_zeros = 1;
    for (; a[at] == b[at]; at++) {
        if (a[at] == 0) return 0;
        if (!is_digit(a[at])) number = at + 1, only_zeros = 1;
        else if (a[at] != '0') only_zeros = 0;
    }
    int difference = a[at] - b[at];
    if (a[number] - (unsigned)'1' < 9 && b[number] - (unsigned)'1' < 9) {
        for (; is_digit(a[at]); at++)
            if (!is_digit(b[at])) return 1;
        return is_digit(b[at]) ? -1 : difference;
    }
    if (number < at && only_zeros && is_digit(a[at]) != is_digit(b[at])) return is_digit(a[at]) ? -1 : 1;
    return difference;
}
