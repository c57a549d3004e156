/* What the linker and the loader do before `main`: sections are gathered, and constructors run. */
#include "facts.h"
#include <stdlib.h>
#include <string.h>

#define IN(name) __attribute__((section(name), used))
#ifdef __AVR__
/* It has no priorities. */
#define constructor(priority) constructor
#endif

/* An AVR has no RAM for a section that its linker script does not know. */
#ifndef __AVR__
struct entry { long id; const struct entry *next; int (*run)(void); };
static int seven(void) { return 7; }
IN("entries") static const struct entry first = { 1, 0, seven };
IN("entries") static const struct entry second = { 2, &first, seven };
IN("counts") int low = 1;
IN("counts") char flag = 2;
IN("counts") int many[5] = { 3, 4 };
extern const struct entry __start_entries[], __stop_entries[];
static const struct entry *const end = __stop_entries;
static int *inner = &many[1];
#else
static int low = 1;
#endif

static char order[8], *copy;
static FILE *stream;
static void note(char letter) { order[strlen(order)] = letter; }
__attribute__((constructor)) static void late(void);
__attribute__((constructor)) static void usual(void) { note('c'), stream = stdout; }
__attribute__((constructor(200))) static void early(void) { note('b'), free(malloc(3)), copy = strdup("kept"); }
static void late(void) { note('d'), low += 10; }
__attribute__((constructor(101))) static void earliest(void) { note('a'); }

int main(void)
{
    extern char __start_counts[], __stop_counts[];
    S(order), S(copy), I(stream == stdout);
    free(copy);
#ifndef __AVR__
    I((const char *)end - (const char *)__start_entries), I((const char *)&second - (const char *)&first);
    I(__start_entries->run()), I(second.next == __start_entries);
    *inner = 9;
    print_bytes(__LINE__, __start_counts, __stop_counts - __start_counts);
    I(low), I(many[1]);
#endif
    return 0;
}
