#include <stdarg.h>
#include "facts.h"

struct pair { long a, b, c; };
static int order, global;

static long total(const char *kinds, va_list list)
{
    long sum = 0;
    for (; *kinds; kinds++)
        sum += *kinds == 'i' ? va_arg(list, int) : *kinds == 'd' ? (long)va_arg(list, double)
             : *kinds == 's' ? *va_arg(list, char *) : va_arg(list, struct pair).c;
    return sum;
}

static long twice(const char *kinds, ...)
{
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    long sum = total(kinds, list) + total(kinds, copy);
    va_end(copy);
    va_end(list);
    return sum;
}

static double old_style(c, f, p, n) char c; float f; register int *p; { return c + f + *p + n; }
static implicit(x) { register y = 2; return x * y; }
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static int note(int digit) { global++; return order = order * 10 + digit; }
static int three(int a, int b, int c) { return a + b + c; }
static int address_of(int parameter) { int *p = &parameter; ++*p; return parameter; }
static char narrow(int x) { return x; }
static void nothing(void) { return (void)note(9); }
extern inline int external(int x) { return x + 1; }
int original(void) { return 8; }
int other_name(void) __attribute__((alias("original")));

int main(void)
{
    int one = 1, array[3] = {0};
    I(twice("idsp", (char)1, 2.5f, "a", (struct pair){1, 2, 3}));
    F(old_style(257, 0.5f, &one, 2)); I(implicit(4)); I(declared_later(2)); I(strlen("four"));
    I(factorial(10)); I(address_of(1)); I(narrow(0x181)); I(external(1)); I(other_name());
    nothing();
    order = 0, three(note(1), note(2), note(3)), I(order);
    order = 0, one = note(1) - note(2), I(order);
#ifndef __AVR__
    order = 0, array[note(1) > 0] = note(2), I(order);
    order = 0, array[note(1) > 0] = note(2) + 1, I(order);
#endif
    order = 0, array[note(1) > 0] += note(2), I(order);
    order = global = 0, I(global + note(1));
    order = global = 0, I(global - note(1));
    order = global = 0, I(global < note(1));
    order = global = 0, global += note(5), I(global);
    { extern int defined_later; I(defined_later); }
}

int declared_later(int x) { return x + 1; }
int defined_later = 6;
