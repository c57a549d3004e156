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

int iswupper(unsigned c) { return c < 128 ? isupper(c) : 0; }
int iswlower(unsigned c) { return c < 128 ? islower(c) : 0; }
int iswalpha(unsigned c) { return c < 128 ? isalpha(c) : 0; }
int iswdigit(unsigned c) { return c - '0' < 10; }
int iswxdigit(unsigned c) { return c < 128 ? isxdigit(c) : 0; }
int iswspace(unsigned c) { return c < 128 ? isspace(c) : 0; }
int iswprint(unsigned c) { return c < 128 ? isprint(c) : 0; }
int iswgraph(unsigned c) { return c < 128 ? isgraph(c) : 0; }
int iswblank(unsigned c) { return c < 128 ? isblank(c) : 0; }
int iswcntrl(unsigned c) { return c < 128 ? iscntrl(c) : 0; }
int iswpunct(unsigned c) { return c < 128 ? ispunct(c) : 0; }
int iswalnum(unsigned c) { return c < 128 ? isalnum(c) : 0; }

unsigned towlower(unsigned c) { return c + 32 * (c - 'A' < 26); }
unsigned towupper(unsigned c) { return c - 32 * (c - 'a' < 26); }

int wcwidth(int c) {
    if (c == 0) return 0;
    return (unsigned)c - ' ' < 95 ? 1 : -1;
}
