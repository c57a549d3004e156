#include <stdint.h>
typedef struct { volatile uint32_t CR, pad[5]; } Stream;
#define STREAM0 ((Stream *)0x40026010UL)
#define STREAM1 ((Stream *)0x40026028UL)
struct dma { Stream *regs; uint8_t shift; };
void dma_bind(struct dma *d) { static const uint8_t shifts[2] = { 0, 6 }; d->regs->CR = 0; d->shift = shifts[(((uint32_t)(uintptr_t)d->regs & 0xFFu) - 16u) / 24u]; }
