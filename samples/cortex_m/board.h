/* The registers of a small Cortex-M4 board, named as a vendor's header would. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

typedef struct {
    volatile uint32_t SR, DR, BRR, CR;
} UART_TypeDef;

#define UART1 ((UART_TypeDef *)0x40011000UL)
#define UART2 ((UART_TypeDef *)0x40004400UL)
#define UART_SR_OVERRUN (1UL << 3)
#define UART_SR_RXNE (1UL << 5)
#define UART_SR_TXE (1UL << 7)
#define UART_CR_RX (1UL << 2)
#define UART_CR_TX (1UL << 3)
#define UART_CR_RXNEIE (1UL << 5)
#define UART_CR_ENABLE (1UL << 13)

/* UART1 is on the fast bus. */
#define FAST_BUS_HZ 84000000UL
#define SLOW_BUS_HZ 42000000UL

static inline __attribute__((always_inline)) uint32_t lock_interrupts(void)
{
    uint32_t mask;
    __asm volatile("mrs %0, primask\n cpsid i" : "=r"(mask) : : "memory");
    return mask;
}

static inline __attribute__((always_inline)) void restore_interrupts(uint32_t mask)
{
    __asm volatile("msr primask, %0" : : "r"(mask) : "memory");
}

#endif
