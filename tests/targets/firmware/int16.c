#include <stdint.h>
uint32_t to_ms(uint16_t seconds) { if (seconds > 100) return seconds * 1000u; return 0; }
