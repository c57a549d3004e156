#include <stdint.h>
__no_init volatile uint8_t boot_flag @ 0x20000000;
__ramfunc int twice(int x) { return x > 3 ? 2 * x : 0; }
#pragma vector = 4
__interrupt void timer_isr(void) { boot_flag = 1; }
