/* Writes a floating-point number: in decimal if a few digits give the same value back, and otherwise in hexadecimal. */

static void dtl_put_hexadecimal_float(long double value)
{
    int exponent = 0;
    for (; value >= 2; value /= 2)
        exponent++;
    for (; value < 1; value *= 2)
        exponent--;
    dtl_put("0x1.");
    value -= 1;
    do {
        const int digit = value *= 16;
        dtl_put_digits(digit, 16, 1);
        value -= digit;
    } while (value > 0);
    dtl_put("p%d", exponent);
}

static void dtl_put_float(long double value, enum dtl_precision precision)
{
    /* Below this, an integer and its quotient by a power of ten are rounded once. */
    const long double most = sizeof value == 4 ? 1e7L : 1e15L;
    unsigned long scale = 10;
    int decimals = 1;
    if (value != value) {
        dtl_put("$nan");
        return;
    }
    if (value < 0 || (value == 0 && 1 / value < 0)) {
        dtl_put_byte('-');
        value = -value;
    }
    if (value - value != 0) {
        dtl_put("$inf");
        return;
    }
    for (; decimals <= 9 && value * scale < most; decimals++, scale *= 10) {
        const dtl_bits digits = value * scale + 0.5L;
        const long double back = (long double)digits / scale;
        if ((precision == DTL_FLOAT ? (float)back : back) == value) {
            dtl_put_digits(digits / scale, 10, 1);
            dtl_put_byte('.');
            dtl_put_digits(digits % scale, 10, decimals);
            return;
        }
    }
    dtl_put_hexadecimal_float(value);
}
