/* What lang-c alone refuses, or reads wrongly. */
#ifdef __linux__
#include <link.h>
#endif
#include "facts.h"

typedef int T;
__asm__("");;
#ifdef __AVR__
/* Its gcc is too old for the others. */
enum { NEW = 3, NAMES = 7 };
#else
_Static_assert(1);
static __const__ int $dollar = 3, größe = 4;
enum marked { OLD __attribute__((deprecated)) = 2, NEW };
#define NAMES $dollar + größe
#endif
#ifndef __linux__
#define __thread
#endif
static __thread int per_thread = 2;
struct loose { ; int a;; _Static_assert(1, ""); T T; T : 3; int last };
static __attribute__((noinline)) int __attribute__((unused)) *__attribute__((aligned(8))) pointer(void) { return &per_thread; }

static int parameter_hides_typedef(long T) { return (T)-1 + sizeof(T); }
static int parameter_times(int T, int x) { T * x; return T * x; }
static int local_hides_typedef(void) { T T = 5; { typedef char T; T c = 1; if (sizeof(T) != c) return 0; } return (T)-1; }
static int constant_hides_typedef(void) { enum { T = 7 }; return (T)-1; }
static int loop_hides_typedef(void) { int sum = 0; for (int T = 0; T < 3; T++) sum += (T)+1; return sum + (T)-1; }
static int label_like_typedef(void) { goto T; T: __attribute__((unused)); return 1; }

int main(void)
<%
    int x = 3, list<:2:> = {1, 2};
    __auto_type inferred = list;
    typeof(x) same = 1;
    __typeof__(int *) indirect = &same;
    struct loose loose = {1, 2, 3};
    I(parameter_hides_typedef(5)); I(parameter_times(2, 3)); I(local_hides_typedef()); I(constant_hides_typedef());
    I(loop_hides_typedef()); I(label_like_typedef());
    I(__extension__ (T)-x); I(__extension__ (T)(x)); I(sizeof(x)-1); I(sizeof(T)*2); I(x - -x); I(x+++same); I((x) && (same));
    I(sizeof(int *) && x);
    I(NAMES); I(*pointer()); I(NEW); I(inferred[1]); I(*indirect); I(loose.last); I(sizeof(struct loose));
    I(sizeof(typeof(T))); I(sizeof(typeof(T[3]))); I(sizeof(typeof(typeof(sizeof x)))); I((__typeof(T))-1);
    I(_Generic(x, T: 1, default: 2)); I(0xe + 1); F(1e+1);
%>
