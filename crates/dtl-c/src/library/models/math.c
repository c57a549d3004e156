/* The functions of <math.h> that write through a pointer, or that only look at bits and so can stay symbolic. */

typedef unsigned long long word;
typedef union { double value; word bits; } double_bits;
typedef union { float value; unsigned bits; } float_bits;
enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };
extern double sin(double);
extern double cos(double);
extern float sinf(float);
extern float cosf(float);

static word bits_of(double x) { return (double_bits){.value = x}.bits; }
static double from_bits(word bits) { return (double_bits){.bits = bits}.value; }
static unsigned float_bits_of(float x) { return (float_bits){.value = x}.bits; }
static float from_float_bits(unsigned bits) { return (float_bits){.bits = bits}.value; }
static word magnitude(double x) { return bits_of(x) & (-1ULL >> 1); }
static unsigned float_magnitude(float x) { return float_bits_of(x) & (-1U >> 1); }

double fabs(double x) { return from_bits(magnitude(x)); }
float fabsf(float x) { return from_float_bits(float_magnitude(x)); }
double copysign(double x, double sign) { return from_bits(magnitude(x) | (bits_of(sign) & 1ULL << 63)); }
float copysignf(float x, float sign) { return from_float_bits(float_magnitude(x) | (float_bits_of(sign) & 1U << 31)); }
double nan(const char *payload) { return from_bits(0xfffULL << 51); }
float nanf(const char *payload) { return from_float_bits(0x1ffU << 22); }

int isnan(double x) { return magnitude(x) > 0x7ffULL << 52; }
int isinf(double x) { return (bits_of(x) == 0x7ffULL << 52) - (bits_of(x) == 0xfffULL << 52); }
int finite(double x) { return magnitude(x) < 0x7ffULL << 52; }
int isnanf(float x) { return isnan(x); }
int isinff(float x) { return isinf(x); }
int finitef(float x) { return finite(x); }
int __isnan(double x) { return isnan(x); }
int __isnanf(float x) { return isnan(x); }
int __isinf(double x) { return isinf(x); }
int __isinff(float x) { return isinf(x); }
int __finite(double x) { return finite(x); }
int __finitef(float x) { return finite(x); }
int __signbit(double x) { return bits_of(x) >> 63; }
int __signbitf(float x) { return float_bits_of(x) >> 31; }

static int classify(word size, word lowest_normal, word infinity) {
    if (size == 0) return FP_ZERO;
    if (size < lowest_normal) return FP_SUBNORMAL;
    if (size < infinity) return FP_NORMAL;
    return size == infinity ? FP_INFINITE : FP_NAN;
}

int __fpclassify(double x) { return classify(magnitude(x), 1ULL << 52, 0x7ffULL << 52); }
int __fpclassifyf(float x) { return classify(float_magnitude(x), 1U << 23, 0xffU << 23); }

double frexp(double x, int *exponent) {
    *exponent = 0;
    if (magnitude(x) == 0 || !finite(x)) return x;
    if (magnitude(x) < 1ULL << 52) {
        x *= (double)(1ULL << 54);
        *exponent = -54;
    }
    *exponent += (int)(magnitude(x) >> 52) - 1022;
    return from_bits((bits_of(x) & ~(0x7ffULL << 52)) | 1022ULL << 52);
}

float frexpf(float x, int *exponent) { return (float)frexp(x, exponent); }

double modf(double x, double *whole) {
    if (magnitude(x) >= 1075ULL << 52) {
        *whole = x;
        return isnan(x) ? x : copysign(0, x);
    }
    *whole = copysign((double)(long long)x, x);
    return copysign(x - *whole, x);
}

float modff(float x, float *whole) {
    double part;
    double fraction = modf(x, &part);
    *whole = (float)part;
    return (float)fraction;
}

void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
