/* <tgmath.h>, which gcc builds on a builtin and clang on overloaded functions. */
#include "facts.h"

/* Neither newlib nor avr-libc has one that compiles. */
#ifdef __linux__
#include <tgmath.h>
#else
#include <math.h>
#endif

int main(void)
{
    float single = 2.0f;
    double twice = 2.0;
    int whole = 2, exponent;
    TYPE(sqrt(single)), TYPE(sqrt(twice)), TYPE(sqrt(whole)), TYPE(pow(single, whole)), TYPE(pow(single, single));
    F(sqrt(single)), F(sqrt(twice)), F(sqrt(whole)), F(pow(single, 0.5)), F(fabs(-single)), F(ldexp(single, 3));
    F(lround(single));
#if __SIZEOF_DOUBLE__ == 8
    F(frexp(twice, &exponent)), F(exponent);
#endif
    return 0;
}
