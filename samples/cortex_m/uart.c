/* A serial port that sends by polling, and receives by interrupt. */
#include "board.h"

enum { ROOM = 4, MOST_POLLS = 3 };

static volatile uint8_t received[ROOM], first, count;

int uart_open(UART_TypeDef *uart, uint32_t baud)
{
    const uint32_t clock = uart == UART1 ? FAST_BUS_HZ : SLOW_BUS_HZ;
    if (baud == 0 || clock / baud < 16)
        return -1;
    uart->BRR = (clock + baud / 2) / baud;
    uart->CR = UART_CR_ENABLE | UART_CR_TX | UART_CR_RX | UART_CR_RXNEIE;
    return 0;
}

int uart_put(UART_TypeDef *uart, uint8_t byte)
{
    for (int polls = 0; !(uart->SR & UART_SR_TXE); polls++)
        if (polls == MOST_POLLS)
            return -1;
    uart->DR = byte;
    return 0;
}

void UART1_IRQHandler(void)
{
    if (UART1->SR & UART_SR_RXNE) {
        const uint8_t byte = UART1->DR;
        if (count < ROOM)
            received[(first + count++) % ROOM] = byte;
    }
}

/* The next byte that has come, or -1. */
int uart_get(void)
{
    const uint32_t mask = lock_interrupts();
    int byte = -1;
    if (count > 0) {
        byte = received[first % ROOM];
        first = (first + 1) % ROOM;
        count--;
    }
    restore_interrupts(mask);
    return byte;
}
