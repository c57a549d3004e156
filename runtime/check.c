/* Compares what a call did with what the table expects. */

DTL_RUNTIME void dtl_check_integer(const char *subject, dtl_bits actual, dtl_bits expected, enum dtl_style style,
                                   const char *words)
{
    if (actual == expected)
        return;
    dtl_begin_failure(subject);
    if (words)
        dtl_put("%s (", words);
    dtl_put_integer(expected, style);
    if (words)
        dtl_put_byte(')');
    dtl_put("\t");
    dtl_put_integer(actual, style);
    dtl_end_failure();
}

DTL_RUNTIME static void dtl_put_enum(dtl_bits value, const struct dtl_constant *constants)
{
    while (constants->name && constants->value != value)
        constants++;
    if (constants->name)
        dtl_put("%s", constants->name);
    else
        dtl_put_integer(value, DTL_SIGNED);
}

DTL_RUNTIME void dtl_check_enum(const char *subject, dtl_bits actual, dtl_bits expected,
                                const struct dtl_constant *constants)
{
    if (actual == expected)
        return;
    dtl_begin_failure(subject);
    dtl_put_enum(expected, constants);
    dtl_put("\t");
    dtl_put_enum(actual, constants);
    dtl_end_failure();
}

DTL_RUNTIME static void dtl_put_integers(const char *list, dtl_size count, int size, enum dtl_style style)
{
    dtl_size at;
    dtl_put("[");
    for (at = 0; at < count && at < DTL_LONGEST_TEXT; at++) {
        if (at)
            dtl_put(", ");
        dtl_put_integer(dtl_get_bits(list + at * size, 0, size * 8, style == DTL_SIGNED), style);
    }
    dtl_put_string(at < count ? DTL_TEXT(", ...]") : DTL_TEXT("]"));
}

DTL_RUNTIME void dtl_check_integers(const char *subject, const volatile void *actual, const void *expected,
                                    dtl_size count, int size, enum dtl_style style)
{
    if (dtl_same_bytes(dtl_writable(actual), expected, count * size))
        return;
    dtl_begin_failure(subject);
    dtl_put_integers(expected, count, size, style);
    dtl_put("\t");
    dtl_put_integers(dtl_writable(actual), count, size, style);
    dtl_end_failure();
}

DTL_RUNTIME void dtl_check_pointer(const char *subject, const volatile void *actual, const volatile void *expected,
                                   const char *words)
{
    __PTRDIFF_TYPE__ distance = (dtl_size)actual - (dtl_size)expected;
    if (!distance)
        return;
    dtl_begin_failure(subject);
    if (actual && expected && distance >= -256 && distance <= 256)
        dtl_put("%s\tthat address %c %d", words, distance < 0 ? '-' : '+', (int)(distance < 0 ? -distance : distance));
    else
        dtl_put("%s\t%s", words, !actual ? DTL_TEXT("NULL") : expected ? DTL_TEXT("another pointer") : DTL_TEXT("&_"));
    dtl_end_failure();
}

DTL_RUNTIME int dtl_check_not_null(const char *subject, const volatile void *actual)
{
    if (!actual)
        dtl_fail_pointer(subject, DTL_TEXT("&_"), actual);
    return actual != 0;
}

DTL_RUNTIME static void dtl_compare_text(const char *subject, const char *actual, dtl_size actual_length,
                                         const char *expected, dtl_size length)
{
    if (actual && actual_length == length && dtl_same_bytes(actual, expected, length))
        return;
    dtl_begin_failure(subject);
    dtl_put_text(expected, length);
    dtl_put("\t");
    if (actual)
        dtl_put_text(actual, actual_length);
    else
        dtl_put("NULL");
    dtl_end_failure();
}

/* `room` is the size of an array, or 0 behind a pointer. A NUL ends the text, unless one is expected there. */
DTL_RUNTIME void dtl_check_text(const char *subject, const volatile void *actual, dtl_size room, const char *expected,
                                dtl_size length)
{
    const char *text = dtl_writable(actual);
    dtl_size at = 0;
    for (; text && (!room || at < room); at++) {
        if (dtl_is_poisoned(text + at)) {
            dtl_begin_failure(subject);
            dtl_put_text(expected, length);
            dtl_put("\t%s", at ? DTL_TEXT("a string without an end") : DTL_TEXT("a pointer to no live object"));
            dtl_end_failure();
            return;
        }
        if (!text[at] && (at >= length || DTL_PEEK(expected + at)))
            break;
    }
    dtl_compare_text(subject, text, at, expected, length);
}

DTL_RUNTIME void dtl_check_condition(long line, const char *words, int holds)
{
    if (holds)
        return;
    dtl_begin_failure(0);
    dtl_put("\t`%s`", words);
    if (line != dtl_report->line)
        dtl_put(" (line %l)", line);
    dtl_put(" does not hold");
    if (dtl_calls_at_pause)
        dtl_put(" after call %l", dtl_calls_at_pause);
    dtl_end_failure();
}

DTL_RUNTIME void dtl_fail_integer(const char *subject, const char *words, dtl_bits actual, enum dtl_style style)
{
    dtl_begin_failure(subject);
    dtl_put("%s\t", words);
    dtl_put_integer(actual, style);
    dtl_end_failure();
}

DTL_RUNTIME void dtl_fail_pointer(const char *subject, const char *words, const volatile void *actual)
{
    dtl_begin_failure(subject);
    dtl_put("%s\t%s", words, actual ? DTL_TEXT("&_") : DTL_TEXT("NULL"));
    dtl_end_failure();
}

/* The CRC-32 of zlib and of Ethernet. */
DTL_RUNTIME __UINT32_TYPE__ __dtl_crc32(const volatile void *bytes, dtl_size count)
{
    const unsigned char *next = dtl_writable(bytes);
    __UINT32_TYPE__ remainder = 0xFFFFFFFF;
    int bit;
    while (count--)
        for (remainder ^= *next++, bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? 0xEDB88320 : 0);
    return ~remainder;
}
