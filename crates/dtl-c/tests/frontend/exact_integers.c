/* `_BitInt` is not promoted, and wraps around at its own width. gcc 12 lacks it, so clang is the judge. */
#include "../semantics/facts.h"

typedef unsigned _BitInt(12) u12;
typedef _BitInt(5) s5;
struct sample { u12 level; s5 trend; unsigned _BitInt(40) stamp; };
static const struct sample first = { 5000, (s5)17, -1 };

static u12 add(u12 a, u12 b) { return a + b; }

int main(void)
{
    u12 a = 4095, b = 2;
    s5 small = -16;
    unsigned _BitInt(40) wide = 1;
    unsigned _BitInt(32) word = -1;
    int one = 1;
    I(sizeof a), I(sizeof small), I(sizeof wide), I(sizeof first), I(sizeof(a + b)), I(sizeof(a + one));
    I(first.level), I(first.trend), I(first.stamp);
    I(add(a, b)), I(a + one), I(a * a), I(-b), I(~b), I(+b), I(b << 11), I(a >> 3), I(a / b), I(b - a);
    I(small + a), I(small < a), I(small < one), I(small >> 1), I(~small), I((s5)a), I((u12)small), I(!(u12)(one << 12));
    I(wide << 39 << 1), I(wide - 2), I(word + one), I(word > -one), I((u12)2.9), F(a);
    I(++a), I(a--), I(a), I(b *= 3000), I(b -= 5000);
    TYPE(a + one), TYPE(word + one), TYPE(wide + 1L);
    return 0;
}
