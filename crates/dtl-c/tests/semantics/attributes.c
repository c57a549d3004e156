/* Attributes in both spellings and in every position. clang reads `[[...]]` only as C23. */
#include "facts.h"

void early(void) __attribute__((weak, alias("later")));
extern int other_name __attribute__((alias("number")));
static int calls;
void later(void) { calls++; }
int number = 5;
#ifndef __clang__
extern int by_pragma(void);
#endif
#pragma weak by_pragma = seven
int seven(void) { return 7; }
void *__attribute__((weak, section("text_of_ours"))) nothing(void) { return 0; }
static inline __attribute__((always_inline)) int twice(int x) { return 2 * x; }

#if __GNUC__ >= 10 || __STDC_VERSION__ > 201710
static int freed;
static void done(int *p) { freed += *p; }

struct first { char a; [[gnu::packed]] int b; };
struct [[gnu::packed]] whole { char a; int b; };
struct [[deprecated]] [[__gnu__::__aligned__(32), gnu::packed]] both { char a; int b; };
struct named { char a; int b [[gnu::packed]], c; char d [[gnu::aligned(16)]] [3]; };
union [[gnu::aligned(8)]] bytes { char a[3]; };
enum [[gnu::packed]] small { ONE [[deprecated("no")]] = 1, TWO [[maybe_unused]] };
typedef int narrow [[gnu::mode(QI)]];
[[gnu::aligned(64)]] typedef int wide;
[[nodiscard]] int also_seven [[gnu::alias("seven")]] (void);

static int cleaned([[maybe_unused]] int x)
{
    { [[gnu::cleanup(done)]] int a = 1, b = 2; }
    [[gnu::cleanup(done)]] int c = 10;
    int d [[gnu::cleanup(done)]] = 100, e = 1000;
    for ([[gnu::cleanup(done)]] int i = 9998; i < 10000; i++)
        switch (i) { case 1: e++; [[fallthrough]]; default: ; }
    return e;
}

static void standard(void)
{
    I(sizeof(struct first)), I(sizeof(struct whole)), I(sizeof(struct both)), I(sizeof(union bytes));
    I(__builtin_offsetof(struct named, b)), I(__builtin_offsetof(struct named, c)), I(__builtin_offsetof(struct named, d));
    I(sizeof(enum small)), I(sizeof(narrow)), I(_Alignof(wide));
    I(cleaned(0)), I(freed), I(also_seven());
}
#else
static void standard(void) {}
#endif

int main(void)
{
    early(), later();
    other_name++;
    I(calls), I(number), I(by_pragma()), I(!nothing()), I(twice(4));
    standard();
    return 0;
}
