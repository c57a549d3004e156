/* Also run with -fpack-struct=2 and -funsigned-bitfields. */
#include "facts.h"

#define ONE 1
struct plain { char c; long l; };
#pragma pack(push, ONE)
struct by_macro { char c; long l; };
#pragma pack(pop)
#pragma pack(0x4)
struct in_hex { char c; long l; };
#pragma pack(3)
struct no_power_of_two { char c; long l; };
#pragma pack()
struct restored { char c; long l; };
struct signs { int open : 3; signed int stated : 3; short narrow : 3; };

int main(void)
{
    struct signs signs = { 0 };
    int four = 4;
    I(sizeof(struct plain));
    I(sizeof(struct by_macro));
    I(sizeof(struct in_hex));
    I(sizeof(struct no_power_of_two));
    I(sizeof(struct restored));
    signs.open = four, signs.stated = four, signs.narrow = four;
    I(signs.open);
    I(signs.stated);
    I(signs.narrow);
    return 0;
}
