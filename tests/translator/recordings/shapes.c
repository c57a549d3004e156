#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DATA (*(volatile uint32_t *)0x40000000)

enum colour { RED, GREEN };
struct item { enum colour colour; bool is_set; char mark; unsigned bits : 3; float weight; char name[8]; int (*rank)(int); };
struct node { struct node *next; int value; };

void send(const uint8_t *data, size_t size);
void note(const char *file, const char *format, ...);
_Noreturn void reset(void);

int table[4], total;
static char scratch[16];

int rank(int x) { return x; }
int check(int x) { assert(x != 1); if (x == 2) exit(3); if (x == 3) reset(); total = x; return -EINVAL; }
void greet(const char *name) { printf("hello \"%s\"\n", name); }
struct item make(void) { return (struct item){ GREEN, true, 'x', 5, 0.1f, "ab", rank }; }
double divide(double a, double b) { return a / b; }
long double third(long double x) { return x / 3; }
uint32_t mix(uint32_t x) { return x * 0x9E3779B9u; }
char *find(char *text, char c) { return strchr(text, c); }
void parse(const char *text, char **end) { strtol(text, end, 10); }
int *cell(int i) { return i < 0 ? &total : &table[i]; }
int *value_of(struct node *n) { return &n->next->value; }
char *format(int x) { sprintf(scratch, "%d", x); return scratch; }
char *copy(const char *text) { return strdup(text); }
struct node *fresh(void) { struct node *n = malloc(sizeof *n); n->value = 4; return n; }
int unset(void) { volatile int x[4]; return x[2]; }
int is_set(void) { int *p = malloc(sizeof *p); return *p != 0; }
uintptr_t address(int *p) { total = (int)(uintptr_t)p; return (uintptr_t)p; }
void drop(struct node *n) { free(n->next); }
void fill(int *out, int n) { while (n--) out[n] = n * n; }
void frame(uint8_t id) { uint8_t bytes[] = { id, 0xFF }; send(bytes, 2); note(__FILE__, "%s", "sent"); DATA = id; DATA = 0xFFFF0000; }
int overrun(int *p) { return p[1]; }
