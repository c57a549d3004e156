#include <stdlib.h>
#include "facts.h"

static int classify(long long x)
{
    int seen = 0;
    switch (x) {
        int hidden;
    case -5 ... -1: return -1;
    case 0: case 1: seen += 1; __attribute__((fallthrough));
    default: seen += 10;
    case 1 ? 2 : 3: hidden = 100; seen += hidden; break;
    case 0x100000000: switch (seen) { case 0: seen = 7; break; } seen++; break;
    case 'a':;
    }
    return seen;
}

static void duff(char *to, const char *from, int count)
{
    int rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { *to++ = *from++;
    case 2:      *to++ = *from++;
    case 1:      *to++ = *from++;
            } while (--rounds > 0);
    }
}

static int interpret(const char *code)
{
    static void *const handlers[] = {&&stop, &&add, &&twice};
    int value = 0;
    goto *handlers[(int)*code++];
add: value++; goto *handlers[(int)*code++];
twice: value *= 2; goto *handlers[(int)*code++];
stop: return value;
}

static void release(int *resource) { I(*resource); *resource = 0; }
#define OWNED __attribute__((cleanup(release))) int

static int cleaned(void)
{
    OWNED first = 1;
    for (OWNED i = 10; i < 13; i++) {
        OWNED second = 2, third = 3;
        if (i == 10) continue;
        if (i == 12) goto out;
        switch (i) { default: { OWNED fourth = 4; break; } }
    }
out:
    return first + ({ OWNED fifth = 5; fifth; });
}

#define FIND(limit) ({ __label__ found; int i = 0; for (;; i++) if (i * i > limit) goto found; found: i; })

int main(void)
{
    int sum = 0, i = 0;
    char text[6] = "";
    I(classify(-3)); I(classify(1)); I(classify(2)); I(classify(9)); I(classify(1LL << 32)); I(classify('a'));
    switch ((unsigned char)-1) { case -1: I(0); break; case 255: I(1); }
    switch (sum) default: I(2);
    duff(text, "hello", 5);
    S(text); I(cleaned()); I(interpret("\1\1\2\1")); I(FIND(10) + FIND(50));
    for (int i = 0; i < 10; i++) {
        if (i % 2) continue;
        if (i > 6) break;
        switch (i) { case 2: continue; }
        sum += i;
    }
    do { if (++i < 3) continue; sum += 100; } while (i < 4);
    while (i--) if (i) if (i > 2) sum++; else sum--;
    I(sum); I(i);
    goto inside;
    while (i < 3) {
        sum = 0;
    inside:;
        int step = 2;
        i += step;
    }
    I(sum); I(i);
    if (0) { again: sum = 42; }
    if (sum != 42) goto again;
    I(({ int t = sum; t / 2; }));
    I(i ? sum ? 1 : 2 : 3);
    if (i > 9 ? sum : !sum) I(1); else I(0);
    i ? (void)sum++ : (void)0;
    i && sum++;
    __asm__ volatile("" ::: "memory");
    if (i) asm("nop"); else sum = 0;
    I(sum);
    exit(3);
}
