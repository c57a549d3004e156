#include <stdint.h>
#define AIRCR (*(volatile uint32_t *)0xE000ED0CUL)
void reboot(void) { AIRCR = 0x05FA0004u; for (;;) { } }
int checked(int x) { if (x < 0) { for (;;) { } } return x; }
