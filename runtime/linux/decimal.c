/* Writes a floating-point number. */

/* With the fewest digits that give the same value back. */
DTL_RUNTIME static void dtl_put_float(long double value, enum dtl_precision precision)
{
    char text[48];
    int digits;
    if (value - value != 0) {
        dtl_put_string(value > 0 ? "$inf" : value < 0 ? "-$inf" : "$nan");
        return;
    }
    for (digits = 6; digits <= 36; digits++) {
        long double back;
        dtl_c_snprintf(text, sizeof text, "%.*Lg", digits, value);
        back = dtl_c_strtold(text, 0);
        if ((precision == DTL_FLOAT ? (float)back : precision == DTL_DOUBLE ? (double)back : back) == value)
            break;
    }
    dtl_put("%s%s", text, dtl_c_strchr(text, '.') || dtl_c_strchr(text, 'e') ? "" : ".0");
}
