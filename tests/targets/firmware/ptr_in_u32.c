#include <stdint.h>
static uint8_t heap[64];
uint8_t first_aligned(void) { uint32_t a = ((uint32_t)heap + 7u) & ~7u; return *(uint8_t *)a; }
typedef struct { volatile uint32_t MAR, N; } Dma;
#define DMA ((Dma *)0x40026000UL)
void dma_tx(const uint8_t *buf, uint32_t n) { DMA->MAR = (uint32_t)buf; DMA->N = n; }
