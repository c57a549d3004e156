#include <stdint.h>
static inline __attribute__((always_inline)) uint32_t get_primask(void) { uint32_t r; __asm volatile("mrs %0, primask" : "=r"(r)); return r; }
static inline __attribute__((always_inline)) void set_primask(uint32_t v) { __asm volatile("msr primask, %0" :: "r"(v) : "memory"); }
static unsigned count;
int take(void) { uint32_t s = get_primask(); int ok = 0; __asm volatile("cpsid i" ::: "memory"); if (count) { count--; ok = 1; } set_primask(s); return ok; }
void wake(int all) { if (all) __asm volatile("sev"); }
