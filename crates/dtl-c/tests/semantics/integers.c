#include <limits.h>
#include <stdint.h>
#include <sys/types.h>
#include "facts.h"

typedef int half __attribute__((mode(HI)));
enum small { A, B = 5, C };
enum negative { LOW = -1, HIGH };
enum large { BIG = 0x100000000, BIGGER };
enum top { TOP = 0x80000000 };
enum __attribute__((packed)) tiny { T0, T255 = 255 };
enum signed_tiny { M = -129 } __attribute__((packed));

int main(void)
{
    signed char sc = -128;
    unsigned char uc = 255;
    short s = -2;
    unsigned short us = 65535;
    int i = -7, one = 1;
    unsigned u = 3;
    long l = -1;
    unsigned long ul = ULONG_MAX;
    long long ll = LLONG_MIN;
    _Bool b = 256;
    TYPE(2147483647); TYPE(2147483648); TYPE(0x80000000); TYPE(0x100000000); TYPE(0xffffffffffffffff);
    TYPE(1u); TYPE(1l); TYPE(1ULL); TYPE(4294967296u); TYPE(020000000000); TYPE('a'); TYPE(u'a'); TYPE(U'a');
    TYPE(sc + uc); TYPE(u + l); TYPE(ul + ll); TYPE(u + i); TYPE(+us); TYPE(s << l); TYPE(b); TYPE(b + b);
    TYPE(one ? sc : uc); TYPE(one ? u : i); TYPE(sizeof i); TYPE(A); TYPE(TOP); TYPE(BIG); TYPE((enum small)0 + 0);
    I(0b101); I(017); I(0xFf); I('\377'); I('ab'); I('\e'); I('\x41'); I('\0'); I(L'\xffff'); I(L'é'); I('\'');
    I(sc - 1); I((signed char)(sc - 1)); I(uc + 1); I(us * 2); I(-uc); I(~uc); I(~u); I(!uc); I(b);
    I(i / 2); I(i % 2); I(i / -2); I(7 % i); I(i / u); I(i % u); I(l / u); I(ul / 3); I(ll / 3);
    I(i >> 1); I((unsigned)i >> 1); I(one << (8 * sizeof one - 1)); I(uc << 8); I(u << sizeof(int));
    I(l >> (8 * sizeof l - 1)); I(ul >> (8 * sizeof ul - 1));
    I(i < u); I(l < u); I(l < ul); I(sc < uc); I(-1 < 0u); I(i == (unsigned)-7); I(s == us - 1);
    I(i & 0xff); I(i | u); I(i ^ l); I((short)0x18000); I((uint8_t)i); I((int)ul); I((unsigned long)i); I((long)u - 4);
    I(uc++); I(uc); I(--uc); I(sc--); I(sc); I(b++); I(b); I(b--); I(b--); I(b);
    I(uc += 10); I(uc *= 100); I(s /= u); I(i %= 4); I(us >>= 3); I(us <<= 9); I(i &= 6); I(i |= 9); I(i ^= -1);
    I(uc -= 1.5); I(i *= 2.5); I(b += 2); I(b &= 2); I(i = uc = 0x1234);
    I(C); I(HIGH); I(BIGGER); I(sizeof(enum small)); I(sizeof(enum large)); I(sizeof(enum tiny)); I(sizeof(enum signed_tiny));
    I((enum small)-1 < 0); I((enum negative)-1 < 0); I((enum tiny)257);
#ifdef __linux__
    I(sizeof(register_t));
#endif
    I(sizeof(half)); I(sizeof(void)); I(sizeof(long double));
    I((one, u)); I(0 && 1 / 0); I(1 || 1 / 0); I(one && i); I(!one || !i); I(0 ?: 4); I(u++ ?: 4); I(u);
    I(INT_MIN); I(INT64_MAX); I(UINT32_MAX); I((_Bool)0.1); I((_Bool)&i); I(-0x80000000 > 0);
}
