int assigned_on_every_path(int c) { int x; if (c) x = 1; else x = 2; return x; }
int assigned_on_one_path(int c) { int x; if (c) x = 1; return x; }
int address_taken(int x) { int *p = &x; return *p; }
void declared_in_a_loop(int n) { while (n--) { volatile int x; x = n; } }
int old_style(c, f) char c; float f; { return c + f; }
