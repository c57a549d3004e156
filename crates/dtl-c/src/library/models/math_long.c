/* The long double forms of <math.h>. The interpreter holds a long double as a double. */

extern double acos(double);
extern double asin(double);
extern double atan(double);
extern double cos(double);
extern double sin(double);
extern double tan(double);
extern double acosh(double);
extern double asinh(double);
extern double atanh(double);
extern double cosh(double);
extern double sinh(double);
extern double tanh(double);
extern double exp(double);
extern double exp2(double);
extern double expm1(double);
extern double log(double);
extern double log2(double);
extern double log10(double);
extern double log1p(double);
extern double sqrt(double);
extern double cbrt(double);
extern double fabs(double);
extern double ceil(double);
extern double floor(double);
extern double trunc(double);
extern double round(double);
extern double rint(double);
extern double nearbyint(double);
extern double atan2(double, double);
extern double pow(double, double);
extern double hypot(double, double);
extern double fmod(double, double);
extern double remainder(double, double);
extern double copysign(double, double);
extern double fmax(double, double);
extern double fmin(double, double);
extern double ldexp(double, int);
extern double frexp(double, int *);
extern double modf(double, double *);

long double acosl(long double x) { return acos(x); }
long double asinl(long double x) { return asin(x); }
long double atanl(long double x) { return atan(x); }
long double cosl(long double x) { return cos(x); }
long double sinl(long double x) { return sin(x); }
long double tanl(long double x) { return tan(x); }
long double acoshl(long double x) { return acosh(x); }
long double asinhl(long double x) { return asinh(x); }
long double atanhl(long double x) { return atanh(x); }
long double coshl(long double x) { return cosh(x); }
long double sinhl(long double x) { return sinh(x); }
long double tanhl(long double x) { return tanh(x); }
long double expl(long double x) { return exp(x); }
long double exp2l(long double x) { return exp2(x); }
long double expm1l(long double x) { return expm1(x); }
long double logl(long double x) { return log(x); }
long double log2l(long double x) { return log2(x); }
long double log10l(long double x) { return log10(x); }
long double log1pl(long double x) { return log1p(x); }
long double sqrtl(long double x) { return sqrt(x); }
long double cbrtl(long double x) { return cbrt(x); }
long double fabsl(long double x) { return fabs(x); }
long double ceill(long double x) { return ceil(x); }
long double floorl(long double x) { return floor(x); }
long double truncl(long double x) { return trunc(x); }
long double roundl(long double x) { return round(x); }
long double rintl(long double x) { return rint(x); }
long double nearbyintl(long double x) { return nearbyint(x); }
long double atan2l(long double x, long double y) { return atan2(x, y); }
long double powl(long double x, long double y) { return pow(x, y); }
long double hypotl(long double x, long double y) { return hypot(x, y); }
long double fmodl(long double x, long double y) { return fmod(x, y); }
long double remainderl(long double x, long double y) { return remainder(x, y); }
long double copysignl(long double x, long double y) { return copysign(x, y); }
long double fmaxl(long double x, long double y) { return fmax(x, y); }
long double fminl(long double x, long double y) { return fmin(x, y); }
long double ldexpl(long double x, int exponent) { return ldexp(x, exponent); }
long double frexpl(long double x, int *exponent) { return frexp(x, exponent); }

long double modfl(long double x, long double *whole) {
    double part;
    double fraction = modf(x, &part);
    *whole = part;
    return fraction;
}
