/* Compares floating-point numbers. It is apart so that a target without them needs no code for their arithmetic. */

DTL_RUNTIME void dtl_check_float(const char *subject, long double actual, long double expected,
                                 enum dtl_precision precision)
{
    if (expected != expected ? actual != actual
                             : actual == expected && !__builtin_signbit(actual) == !__builtin_signbit(expected))
        return;
    dtl_begin_failure(subject);
    dtl_put_float(expected, precision);
    dtl_put("\t");
    dtl_put_float(actual, precision);
    dtl_end_failure();
}

DTL_RUNTIME void dtl_check_near(const char *subject, long double actual, long double expected, long double tolerance,
                                enum dtl_precision precision)
{
    if (actual == expected || (actual - expected <= tolerance && expected - actual <= tolerance))
        return;
    dtl_begin_failure(subject);
    dtl_put_float(expected, precision);
    dtl_put(" +/- ");
    dtl_put_float(tolerance, precision);
    dtl_put("\t");
    dtl_put_float(actual, precision);
    dtl_end_failure();
}

DTL_RUNTIME void dtl_fail_float(const char *subject, const char *words, long double actual,
                                enum dtl_precision precision)
{
    dtl_begin_failure(subject);
    dtl_put("%s\t", words);
    dtl_put_float(actual, precision);
    dtl_end_failure();
}
