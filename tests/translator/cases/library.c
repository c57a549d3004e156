/* A unit that is part of a C library, with the linkage tricks of one. */
typedef __SIZE_TYPE__ size_t;

static char heap[64];
static int calls;

int abs(int x) { calls++; return x < 0 ? -x : x; }
void *malloc(size_t size) { return size <= sizeof heap ? heap : 0; }
size_t strlen(const char *text) { return *text ? 1 + strlen(text + 1) : 0; }
int printf(const char *format, ...) { return *format; }

int real_name(int x) { return x + 1; }
int other_name(int x) __attribute__((alias("real_name")));
int counter = 3;
extern int other_counter __attribute__((alias("counter")));
extern inline __attribute__((gnu_inline)) int only_inline(int x) { return x * 2; }
int labelled(int x) __asm__("somewhere_else");
int optional(void) __attribute__((weak));
extern int labelled_variable __asm__("elsewhere");

int aliased(int x) { return other_name(x) + other_counter; }
int inlined(int x) { return only_inline(x); }
int linked(int x) { return labelled(x) + optional() + labelled_variable; }
