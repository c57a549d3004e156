/* The parts of the board that the driver uses. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    volatile uint32_t IN;
    volatile uint32_t OUT;
    volatile uint32_t DIR;
} GPIO_Type;

#define GPIOA ((GPIO_Type *)0x40020000)
#define PIN_POWER (1u << 0)
#define PIN_READY (1u << 1)

/* Both give 0, or a negative number if the device does not answer. */
int i2c_write(uint8_t address, const uint8_t *bytes, size_t count);
int i2c_read(uint8_t address, uint8_t *bytes, size_t count);
void delay_ms(unsigned milliseconds);

#endif
