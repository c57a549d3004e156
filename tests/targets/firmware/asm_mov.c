#include <stdint.h>
static inline void mask_irqs(void) { uint32_t t; __asm volatile("mov %0, %1\n msr basepri, %0" : "=r"(t) : "i"(0x50) : "memory"); }
int add_sat(int a) { return a > 100 ? 100 : a; }
void lock(void) { mask_irqs(); }
