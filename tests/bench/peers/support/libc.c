/* String functions that KLEE can execute symbolically and that the fuzzer can leave safely. */
typedef unsigned long size_t;
typedef const unsigned char *bytes;
#define F(name) pk_c_##name
static int lower(int c) { return c + 32 * ((unsigned)c - 'A' < 26); }
size_t F(strnlen)(bytes s, size_t n) { size_t i = 0; while (i < n && s[i]) i++; return i; }
size_t F(strlen)(bytes s) { return F(strnlen)(s, -1); }
int F(memcmp)(bytes a, bytes b, size_t n) {
  for (; n; n--, a++, b++) if (*a != *b) return *a - *b;
  return 0;
}
int F(strncmp)(bytes a, bytes b, size_t n) {
  for (; n; n--, a++, b++) if ((*a != *b) | !*a) return *a - *b;
  return 0;
}
int F(strncasecmp)(bytes a, bytes b, size_t n) {
  for (; n; n--, a++, b++) if ((lower(*a) != lower(*b)) | !*a) return lower(*a) - lower(*b);
  return 0;
}
int F(strcmp)(bytes a, bytes b) { return F(strncmp)(a, b, -1); }
int F(strcasecmp)(bytes a, bytes b) { return F(strncasecmp)(a, b, -1); }
bytes F(memchr)(bytes s, int c, size_t n) {
  for (; n; n--, s++) if (*s == (unsigned char)c) return s;
  return 0;
}
bytes F(memrchr)(bytes s, int c, size_t n) {
  while (n--) if (s[n] == (unsigned char)c) return s + n;
  return 0;
}
bytes F(strchrnul)(bytes s, int c) { while ((*s != 0) & (*s != (unsigned char)c)) s++; return s; }
bytes F(strchr)(bytes s, int c) {
  s = F(strchrnul)(s, c);
  if (*s == (unsigned char)c) return s;
  return 0;
}
bytes F(strrchr)(bytes s, int c) { return F(memrchr)(s, c, F(strlen)(s) + 1); }
static int among(int c, bytes set) { int hit = 0; while (*set) hit |= c == *set++; return hit; }
size_t F(strspn)(bytes s, bytes set) { size_t i = 0; while (among(s[i], set)) i++; return i; }
size_t F(strcspn)(bytes s, bytes set) {
  size_t i = 0;
  while (s[i] && !among(s[i], set)) i++;
  return i;
}
bytes F(strpbrk)(bytes s, bytes set) { s += F(strcspn)(s, set); if (*s) return s; return 0; }
bytes F(strstr)(bytes s, bytes t) {
  for (size_t n = F(strlen)(t);; s++) {
    if (!F(strncmp)(s, t, n)) return s;
    if (!*s) return 0;
  }
}
char *F(stpcpy)(char *d, bytes s) { while ((*d = *s++)) d++; return d; }
char *F(strcpy)(char *d, bytes s) { F(stpcpy)(d, s); return d; }
char *F(strcat)(char *d, bytes s) { F(stpcpy)(d + F(strlen)((bytes)d), s); return d; }
char *F(strncpy)(char *d, bytes s, size_t n) {
  for (size_t i = 0; i < n; i++) if ((d[i] = *s)) s++;
  return d;
}
char *F(strncat)(char *d, bytes s, size_t n) {
  char *end = d + F(strlen)((bytes)d);
  while (n-- && *s) *end++ = *s++;
  *end = 0;
  return d;
}
char *F(strtok_r)(char *s, bytes set, char **next) {
  if (!s) s = *next;
  *next = s += F(strspn)((bytes)s, set);
  if (!*s) return 0;
  *next += F(strcspn)((bytes)s, set);
  if (**next) *(*next)++ = 0;
  return s;
}
char *F(strtok)(char *s, bytes set) { static char *next; return F(strtok_r)(s, set, &next); }
int F(abs)(int x) { if (x < 0) return -x; return x; }
long F(labs)(long x) { if (x < 0) return -x; return x; }
void F(qsort)(char *a, size_t n, size_t size, int (*compare)(void *, void *)) {
  for (size_t i = 1; i < n; i++)
    for (char *p = a + i * size; p > a && compare(p - size, p) > 0; p -= size)
      for (size_t k = 0; k < size; k++) { char t = p[k]; p[k] = p[k - size]; p[k - size] = t; }
}
#ifdef KLEE
long strtol(bytes, char **, int);
unsigned long strtoul(bytes, char **, int);
long F(atol)(bytes s) { return strtol(s, 0, 10); }
long F(strtoll)(bytes s, char **end, int base) { return strtol(s, end, base); }
long F(strtoull)(bytes s, char **end, int base) { return strtoul(s, end, base); }
#define IN(low, high) ((c >= low) & (c <= high))
#define CLASS(name, test) int F(name)(int c) { return test; }
CLASS(isdigit, IN('0', '9')) CLASS(isupper, IN('A', 'Z')) CLASS(islower, IN('a', 'z'))
CLASS(isalpha, IN('A', 'Z') | IN('a', 'z')) CLASS(isalnum, F(isalpha)(c) | IN('0', '9'))
CLASS(isspace, IN(9, 13) | (c == ' ')) CLASS(isprint, IN(' ', '~'))
CLASS(isxdigit, IN('0', '9') | IN('A', 'F') | IN('a', 'f'))
#endif
