#include <stdint.h>
#if defined(__ARM_ARCH_7EM__)
static inline uint32_t load_exclusive(volatile uint32_t *p) { return *p; }
#define LIMIT 100
#else
#define LIMIT 10
#endif
int over(volatile uint32_t *reg) { return load_exclusive(reg) > LIMIT; }
