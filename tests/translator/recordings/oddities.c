/* Types and declarations that C text at the end of the unit can hardly name. */
#pragma GCC diagnostic ignored "-Wignored-qualifiers"
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PORT ((volatile struct port *)0x50000000)

typedef const struct { int a; char *name; } frozen;
typedef int row[3];
struct port { unsigned ready : 1, code : 7; };
struct __attribute__((packed)) wire { char kind; int *payload; short size; };
struct text { int length; char bytes[]; };
struct variant { int tag; union { long number; char *word; struct { short low, high; }; }; };
struct ops { int (*open)(const char *); struct { void (*close)(int); } inner[2]; };
struct opaque;
enum wide { SMALL = 1, HUGE_VALUE = 0x80000000u };

extern const struct variant fixed;
extern const char version[];
extern __thread int depth;
extern struct text banner;
extern int (*hook)(int);
static struct { enum { IDLE, BUSY } state; struct { int *cursor; } at; int cells[3]; } machine;
static const char *const names[] = { "a", "b" };
int grid[2][3], times;

struct opaque *acquire(void);
void release(struct opaque *handle, struct variant last);
struct ops *find_ops(void);
void fill(void *out, size_t size);
void bytes_out(const void *data, size_t size);
float gain(float x, long double y);

frozen thaw(frozen f) { return f; }
int corner(row *rows, int matrix[2][2]) { grid[1][2] = rows[1][2]; return matrix[1][1]++; }
int unpack(struct wire *w) { w->payload++; w->size = -2; return w->payload[0]; }
char *tail(struct text *t) { t->bytes[0] = 'X'; return t->bytes + t->length; }
void widen(struct variant *v) { v->low = 1; v->high = 2; }
int externs(void) { return fixed.tag + (int)strlen(version) + depth++ + banner.bytes[2] + (hook ? hook(1) : 0); }
void step(void) { machine.state = BUSY; machine.at.cursor = &machine.cells[1]; times++; }
const char *const *name_of(int i) { return &names[i]; }
int use_ops(struct ops *ops) { ops->inner[1].close(ops->open("x")); return find_ops()->open("y"); }
void cycle(void) { struct variant v = { .tag = 2, .number = 5 }; release(acquire(), v); }
int filled(void) { struct variant v; fill(&v, sizeof v); bytes_out(&v.tag, 4); return v.tag; }
int total(int count, ...) { va_list list; int sum = 0; va_start(list, count); while (count--) sum += va_arg(list, int); va_end(list); return sum; }
int ignore(int unused, va_list list) { (void)list; return unused; }
int poll_port(void) { while (!PORT->ready) {} return PORT->code; }
volatile void *port(void) { return PORT; }
void *failed(void) { return (void *)-1; }
enum wide widest(void) { return HUGE_VALUE; }
void *inside(void *base) { return (char *)base + 2; }
int *interior(void *v) { return &((struct variant *)v)->tag; }
int handles(struct sigaction *action) { action->sa_flags = 1; return action->sa_handler == SIG_DFL; }
float amplify(float x) { return gain(x, 2.5L); }
char *dangling(void) { char *text = strdup("gone"), *volatile copy = text; free(text); return copy; }
char *grow(char *text) { return strcat(realloc(text, 1000), "!"); }
void swap(char **left, char **right) { char *kept = *left; *left = *right; *right = kept; }
FILE *console(int which) { return which ? stderr : NULL; }
int shadow(int grid, int (*step)(int)) { return step(grid); }
size_t wide_length(const wchar_t *text) { size_t n = 0; while (text[n]) n++; return n; }
_Bool flags(_Bool *set) { set[1] = 1; return set[0]; }
long lowest(void) { return -9223372036854775807L - 1; }
void split(char *text) { text[1] = 0; }
char *wild(long address) { return (char *)address; }
