#include <stdalign.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef __linux__
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <pthread.h>
#include <signal.h>
#endif
#include <setjmp.h>
#include <time.h>
#include "facts.h"

/* Shows the size, the alignment and the bits of the member `m`. */
#define LAYOUT(...) do { __VA_ARGS__ v; memset(&v, 0, sizeof v); v.m = -1; I(_Alignof(__typeof__(v))); BYTES(v); } while (0)
#define SIZE(type) I(sizeof(type) * 1000 + _Alignof(type))
#define PACKED __attribute__((packed))
#define ALIGNED(n) __attribute__((aligned(n)))

typedef int loose ALIGNED(2);
typedef struct PACKED { char c; int m; } before_brace;
typedef struct { char c; int m; } ignored PACKED;
struct PACKED named { char c; long m; };
#pragma pack(push, 2)
struct two { char c; long m; };
struct two_bits { char c; int32_t a : 20, m : 20; };
struct two_aligned { char c; int m ALIGNED(8); };
#pragma pack(push, inner, 1)
#pragma pack(push, 4)
#pragma pack(pop, inner)
struct still_two { char c; int m; };
#pragma pack(pop)
_Pragma("pack(1)") struct one { char c; short m; char : 0; int : 0; char d; }; _Pragma("pack()")
struct natural { char c; long m; };

int main(void)
{
    LAYOUT(struct { char c; short m; char d; });
    LAYOUT(struct { char c; long double l; char m; });
    LAYOUT(union { char c[5]; short m; });
    LAYOUT(union { char c; int m : 9; });
    LAYOUT(union { char m; int32_t : 17; });
    LAYOUT(struct { char c; int m : 3; });
    LAYOUT(struct { char c; int32_t m : 25; });
    LAYOUT(struct { char a : 7, m : 2; });
    LAYOUT(struct { char c; int : 0; char m; });
    LAYOUT(struct { char m; long : 3; });
    LAYOUT(struct { short a : 9; long long m : 56; });
    LAYOUT(struct { char c; int m : 3 ALIGNED(8); });
    LAYOUT(struct PACKED { char a : 7; int32_t m : 31; });
    LAYOUT(struct { char a : 7, m : 2; } PACKED);
    LAYOUT(struct { char c; int m PACKED; short s; });
    LAYOUT(struct { char c; int m ALIGNED(16); });
    LAYOUT(struct { char c; int m ALIGNED(2); });
    LAYOUT(struct PACKED { char c; int m ALIGNED(2); });
    LAYOUT(struct PACKED ALIGNED(4) { char c; int m; });
    LAYOUT(struct { char c; alignas(8) char m; alignas(int) char d; });
    LAYOUT(struct { char c; loose m; });
    LAYOUT(struct { char m; } __attribute__((aligned)));
    LAYOUT(struct { char c; struct { char d; union { long l; char m; }; }; });
    LAYOUT(struct PACKED { char c; struct natural n; char m; });
    LAYOUT(struct { char m; long rest[]; });
    LAYOUT(struct { char c; int none[0]; struct {} empty; char m; });
#ifdef __SIZEOF_INT128__
    LAYOUT(struct { char c; __int128 i; _Complex float z; char m; });
#endif
#ifndef __AVR__
    LAYOUT(struct { char c; int v __attribute__((vector_size(16))); _Atomic(short) m; });
#endif
    LAYOUT(before_brace); LAYOUT(ignored); LAYOUT(struct named);
    LAYOUT(struct two); LAYOUT(struct two_bits); LAYOUT(struct two_aligned); LAYOUT(struct still_two);
    LAYOUT(struct one); LAYOUT(struct natural);
#ifdef __linux__
    SIZE(struct stat); SIZE(struct sigaction); SIZE(siginfo_t); SIZE(struct epoll_event); SIZE(struct sockaddr_storage);
    SIZE(pthread_mutex_t); SIZE(fd_set);
#endif
    SIZE(jmp_buf); SIZE(struct tm); SIZE(FILE); SIZE(va_list);
#ifndef __i386__
    SIZE(max_align_t);
#endif
}
