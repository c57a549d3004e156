#include <stdint.h>
#include <string.h>
#include "facts.h"

struct point early;
struct point { int x, y; };
struct box { struct point corner[2]; char name[4]; };
union word { uint32_t whole; unsigned char part[4]; struct { unsigned short low, high; }; };
struct flags { unsigned a : 3; int b : 4; _Bool c : 1; unsigned : 0; uint64_t d : 40; long e : 20; uint32_t f : 32; };
struct __attribute__((packed)) wire { char tag; int value; unsigned bits : 3; unsigned long long wide : 64; };
struct tagged { enum { OFF, ON, AUTO } mode : 2; union { int32_t number; float real; }; };
typedef union { int *integers; char *text; } either __attribute__((transparent_union));

static struct point moved(struct point p, int by) { p.x += by; return p; }
static struct box boxed(int n) { return (struct box){{{n, n + 1}, {n + 2}}, "abc"}; }
static int first(either pointer) { return *pointer.text; }

int main(void)
{
    struct point p = {1, 2}, q = p, r;
    q.x = 5;
    I(++early.y); I(p.x); I(moved(q, 2).x); I(q.x); I(moved(moved(p, 1), 1).x); I((r = q).y); I((p.x ? p : q).x); I((0, q).x);
    I(boxed(3).corner[1].x); S(boxed(1).name); I(first("z"));
    p = (struct point){p.y, p.x};
    p = moved(p, 10);
    BYTES(p);
    union word w = {0x11223344};
    I(w.part[0]); I(w.high); I(((union word)(uint32_t)7).low);
    w.low = 1;
    I(w.whole);

    struct flags f;
    memset(&f, 0, sizeof f);
    I(f.a = 9); I(f.b = 9); I(f.c = 2); I(f.d = -1); I(f.e = 0x80000); I(f.f = -1); BYTES(f);
    I(f.a - 2); I(f.a - 2 < 0); I((unsigned)f.a - 2 < 0); I(f.f - 1 > 0); I(-f.a); I(~f.a); I(f.b >> 1);
    I(f.a--); I(f.a--); I(f.a); I(++f.a); I(f.b -= 2); I(f.a /= -1); I(f.b++); I(f.b); I((f.a = 7) - 8 < 0); BYTES(f);
#ifndef __AVR__
    TYPE(+f.a); TYPE(+f.e); TYPE(+f.f); TYPE(f.c + 0);
#endif

    struct wire wire;
    memset(&wire, 0, sizeof wire);
    wire.value = -2, wire.bits = 5, wire.wide = 0x8123456789abcdef;
    BYTES(wire); I(wire.wide); I(wire.value);
    struct tagged t = {AUTO, .real = 1};
    I(t.mode); I(t.number);
    {
        struct point { char only; } inner = {1};
        I(sizeof inner);
    }
    I(sizeof(struct point));
}
