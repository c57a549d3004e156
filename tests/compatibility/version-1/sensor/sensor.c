#include "sensor.h"

#include <errno.h>
#include <stdbool.h>

#include "board.h"

#define SENSOR_ADDRESS 0x48
#define CHANNELS 4
#define READY_POLLS 3
#define READ_ATTEMPTS 3

static bool powered;

int sensor_power_on(void)
{
    GPIOA->DIR |= PIN_POWER;
    GPIOA->OUT = PIN_POWER;
    for (int poll = 0; poll < READY_POLLS; poll++) {
        if (GPIOA->IN & PIN_READY) {
            powered = true;
            return 0;
        }
        delay_ms(1);
    }
    GPIOA->OUT = 0;
    return -ETIMEDOUT;
}

int sensor_read(uint8_t channel, int16_t *out)
{
    if (channel >= CHANNELS)
        return -EINVAL;
    if (!powered)
        return -ENODEV;
    if (i2c_write(SENSOR_ADDRESS, &channel, 1) < 0)
        return -EIO;

    /* The sensor does not answer while it is converting. */
    uint8_t raw[2] = {0, 0};
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        if (i2c_read(SENSOR_ADDRESS, raw, sizeof raw) == 0) {
            *out = (int16_t)(raw[0] << 8 | raw[1]);
            return 0;
        }
        delay_ms(10);
    }
    return -ETIMEDOUT;
}
