#include <stdint.h>
typedef struct { volatile uint32_t CR, ENR, ISER[4]; } Clock;
#define CLK ((Clock *)0x40023800UL)
#define SET_BIT(reg, bit) ((reg) |= (bit))
#define CLK_GPIO_ENABLE() SET_BIT(CLK->ENR, 0x10u)
#define MMIO32(a) (*(volatile uint32_t *)(a))
#define SPI_DR(base) MMIO32((base) + 0x0C)
void clk_on(void) { CLK_GPIO_ENABLE(); }
void irq_on(unsigned n) { CLK->ISER[(n >> 5) & 3] = 1u << (n & 31); }
void spi_put(uint32_t spi, uint8_t b) { SPI_DR(spi) = b; }
