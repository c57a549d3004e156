/* Changing and ignoring the case of letters. Arithmetic in place of a table gives the solver small terms. */

typedef unsigned long size_t;

/* glibc turns a negative char other than EOF into its unsigned value. */
static int unsigned_char(int c) { return c + 256 * ((unsigned)c + 128 < 127); }

int tolower(int c) { return unsigned_char(c) + 32 * ((unsigned)c - 'A' < 26); }
int toupper(int c) { return unsigned_char(c) - 32 * ((unsigned)c - 'a' < 26); }

int strncasecmp(const char *left, const char *right, size_t limit) {
    for (size_t i = 0; i < limit; i++) {
        unsigned a = (unsigned char)left[i], b = (unsigned char)right[i];
        a += 32 * (a - 'A' < 26);
        b += 32 * (b - 'A' < 26);
        if (a != b) return (int)a - (int)b;
        if (a == 0) break;
    }
    return 0;
}

int strcasecmp(const char *left, const char *right) { return strncasecmp(left, right, -1UL); }
