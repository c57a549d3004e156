#ifndef PARITY_H
#define PARITY_H

#include <stdint.h>

enum parity { PARITY_NONE, PARITY_EVEN, PARITY_ODD };
enum parity_status { PARITY_OK, PARITY_ERROR, PARITY_TOO_WIDE };

/* 1 if the byte has an odd number of bits set, else 0. */
int parity_of(uint8_t byte);

/* Checks a serial frame: eight data bits, with the parity bit above them. */
enum parity_status parity_check(uint16_t frame, enum parity mode);

#endif
