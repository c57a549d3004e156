/* Classes of wide characters. The C locale has none beyond ASCII. */

extern int isupper(int);
extern int islower(int);
extern int isalpha(int);
extern int isxdigit(int);
extern int isspace(int);
extern int isprint(int);
extern int isgraph(int);
extern int isblank(int);
extern int iscntrl(int);
extern int ispunct(int);
extern int isalnum(int);
extern void *__dtl_locale(void);
extern int __dtl_ask_utf8(const char *function, unsigned c);

static int beyond_ascii(const char *function, unsigned c, int in_c_locale) {
    return *(_Bool *)__dtl_locale() ? __dtl_ask_utf8(function, c) : in_c_locale;
}

int iswupper(unsigned c) { return c < 128 ? isupper(c) : beyond_ascii("iswupper", c, 0); }
int iswlower(unsigned c) { return c < 128 ? islower(c) : beyond_ascii("iswlower", c, 0); }
int iswalpha(unsigned c) { return c < 128 ? isalpha(c) : beyond_ascii("iswalpha", c, 0); }
int iswdigit(unsigned c) { return c - '0' < 10; }
int iswxdigit(unsigned c) { return c < 128 ? isxdigit(c) : 0; }
int iswspace(unsigned c) { return c < 128 ? isspace(c) : beyond_ascii("iswspace", c, 0); }
int iswprint(unsigned c) { return c < 128 ? isprint(c) : beyond_ascii("iswprint", c, 0); }
int iswgraph(unsigned c) { return c < 128 ? isgraph(c) : beyond_ascii("iswgraph", c, 0); }
int iswblank(unsigned c) { return c < 128 ? isblank(c) : beyond_ascii("iswblank", c, 0); }
int iswcntrl(unsigned c) { return c < 128 ? iscntrl(c) : beyond_ascii("iswcntrl", c, 0); }
int iswpunct(unsigned c) { return c < 128 ? ispunct(c) : beyond_ascii("iswpunct", c, 0); }
int iswalnum(unsigned c) { return c < 128 ? isalnum(c) : beyond_ascii("iswalnum", c, 0); }

unsigned towlower(unsigned c) { return c < 128 ? c + 32 * (c - 'A' < 26) : (unsigned)beyond_ascii("towlower", c, c); }
unsigned towupper(unsigned c) { return c < 128 ? c - 32 * (c - 'a' < 26) : (unsigned)beyond_ascii("towupper", c, c); }

int wcwidth(int c) {
    if (c == 0) return 0;
    if ((unsigned)c >= 128) return beyond_ascii("wcwidth", c, -1);
    return (unsigned)c - ' ' < 95 ? 1 : -1;
}
