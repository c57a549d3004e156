#include "parity.h"

int parity_of(uint8_t byte)
{
    int odd = 0;
    while (byte != 0) {
        odd ^= byte & 1;
        byte >>= 1;
    }
    return odd;
}

enum parity_status parity_check(uint16_t frame, enum parity mode)
{
    if (frame > 0x1FF)
        return PARITY_TOO_WIDE;
    int odd = parity_of(frame & 0xFF) ^ (frame >> 8);
    if (mode == PARITY_EVEN && odd)
        return PARITY_ERROR;
    if (mode == PARITY_ODD && !odd)
        return PARITY_ERROR;
    return PARITY_OK;
}
