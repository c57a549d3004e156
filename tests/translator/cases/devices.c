#include <stdint.h>

struct uart { volatile uint32_t SR, DR; volatile uint8_t LOW, HIGH; };
#define UART0 ((struct uart *)0x40020000)
#define NVIC_ENABLE (*(volatile uint32_t *)0xE000E100)
#define TX_READY 0x80

void tick(void);

void uart_send(const char *text)
{
    for (; *text; text++) {
        while (!(UART0->SR & TX_READY))
            tick();
        UART0->DR = *text;
    }
}

int enable(int bit) { NVIC_ENABLE |= 1u << bit; return UART0->LOW + UART0->HIGH + UART0->LOW; }
int sleep_deeply(int is_masked) { if (is_masked) __asm__ volatile("msr primask, %0" : : "r"(1)); __asm__ volatile("wfi"); return 1; }
