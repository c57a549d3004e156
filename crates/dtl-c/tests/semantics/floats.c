#include <float.h>
#include <math.h>
#include "facts.h"

static double folded = 1 / 3.0 + 2, infinite = -INFINITY;
static float narrowed = 0.1;
static int truncated = -2.9;

int main(void)
{
    float f = 0.1f, tiny = FLT_MIN / 2;
    double d = 0.1, zero = 0, nan = NAN, big = 1e19;
    long double wide = 1.5L;
    unsigned long ul = -1;
    TYPE(f + 1); TYPE(f + d); TYPE(d + wide); TYPE(f + ul); TYPE(1.f); TYPE(1e3); TYPE(-f);
    F(f); F(f + f * f); F(d / 3); F(f == d); F(-zero); F(1 / -zero); F(wide * 3); F(folded); F(infinite); F(narrowed);
    F(0x1.8p1); F(0x.1p-1070); F(0x1p1023); F(0x1.000001p0f); F(.5e-1); F(5.); F(DBL_MAX); F(DBL_MIN); F(FLT_EPSILON);
    F(ul); F((float)ul); F((float)16777217); F((long)ul); F((float)d);
    I(truncated); I((int)-2.9); I((unsigned long long)big); I((unsigned char)(d * 2000)); I((int)wide);
    I(nan == nan); I(nan != nan); I(nan < 1); I(!(nan >= 1)); I(!nan); I(!-zero); I(-zero ? 1 : 2); I(zero == -zero);
    F(d++); F(++f); F(d -= 3); F(f /= 3); F(f *= d); F(wide--);
    I(!!isnan(nan)); I(isnan(d)); I(!!isinf(infinite)); I(isinf(d));
/* avr-libc lacks these, or has them in assembly. */
#ifndef __AVR__
    I(isfinite(nan)); I(isfinite(f)); F(copysign(2, d));
    I(!!signbit(-zero)); I(signbit(zero)); I(isnormal(tiny)); I(isnormal((double)tiny)); I(isnormal(zero));
    I(fpclassify(tiny) == FP_SUBNORMAL); I(fpclassify(zero) == FP_ZERO); I(fpclassify(nan) == FP_NAN);
    I(fpclassify(infinite) == FP_INFINITE); I(fpclassify(d) == FP_NORMAL);
    I(isgreater(nan, 1)); I(isless(d, 1)); I(islessgreater(f, d)); I(isunordered(d, nan));
#endif
    F(fabs(d)); F(__builtin_fabsf(-f)); F(sqrt(2)); F(floor(d)); F(INFINITY);
}
