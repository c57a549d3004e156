#include <stdint.h>
static volatile uint8_t done; static volatile uint32_t ticks;
void DMA_IRQHandler(void) { done = 1; }
void SysTick_Handler(void) { ticks++; }
int xfer(void) { done = 0; while (!done) { } return 1; }
int delay(uint32_t ms) { uint32_t t0 = ticks; while (ticks - t0 < ms) { } return ms > 5; }
