/* <tgmath.h>, which gcc builds on a builtin and clang on overloaded functions. */
#include "facts.h"
#include <tgmath.h>

int main(void)
{
    float single = 2.0f;
    double twice = 2.0;
    int whole = 2, exponent;
    TYPE(sqrt(single)), TYPE(sqrt(twice)), TYPE(sqrt(whole)), TYPE(pow(single, whole)), TYPE(pow(single, single));
    F(sqrt(single)), F(sqrt(twice)), F(sqrt(whole)), F(pow(single, 0.5)), F(fabs(-single)), F(ldexp(single, 3));
    F(frexp(twice, &exponent)), F(exponent), F(lround(single));
    return 0;
}
