_Noreturn void fail(void);

int equal(int a, int b) { return a == b; }
int chained(int *p, int n) { if (!p || (n > 0 && *p)) return 1; return 0; }
int constant(int x) { do { if (sizeof(int) == 2 && x) x++; } while (0); return x; }
int after_failure(int x) { fail(); return x ? 1 : 2; }
int cases(char c) { switch (c) { case 'a': case 'b': return 1; case '0' ... '9': break; default: return 2; } return 3; }
int assembly(int x) { __asm__("cli"); return x > 1; }
