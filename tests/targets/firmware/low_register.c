#include <stdint.h>
#define UCSRA (*(volatile uint8_t *)0xC0)
#define UDR (*(volatile uint8_t *)0xC6)
int put(uint8_t c) { if (!(UCSRA & 0x20)) return 0; UDR = c; return 1; }
