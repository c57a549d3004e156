/* A temperature sensor with four channels, on the I2C bus. */
#ifndef SENSOR_H
#define SENSOR_H

#include <stdint.h>

/* Both give 0, or a negative errno. */
int sensor_power_on(void);
/* The temperature is in sixteenths of a degree. */
int sensor_read(uint8_t channel, int16_t *out);

#endif
