#include <stdint.h>
#include <stddef.h>
enum kind { K_A, K_B };
struct frame { enum kind kind; uint8_t id; };
int expired(unsigned long now, unsigned long start) { if (now < start) return now - start > 0xFFFFFFFFUL; return 0; }
int is_ff(const char *rx) { if (rx[0] < 0) return 1; return 0; }
uint32_t frame_size(void) { return sizeof(struct frame); }
uint32_t mask(void) { return ~0UL >> 4; }
