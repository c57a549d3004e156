/* What a test's process tells its parent: lines of tab-separated fields, in shared memory that outlives any crash. */

enum { DTL_REPORT_SIZE = 1 << 24, DTL_MOST_FAILURES = 20, DTL_LONGEST_TEXT = 1 << 16 };

static struct dtl_report {
    const char *title;
    int line, failures, is_finished;
    /* The text up to `length` is whole lines; a line that is being written ends at `cursor`. */
    dtl_size length, cursor;
    char text[DTL_REPORT_SIZE];
} *dtl_report;

DTL_RUNTIME static void dtl_put(const char *format, ...)
{
    dtl_size room = DTL_REPORT_SIZE - dtl_report->cursor, length;
    __builtin_va_list values;
    __builtin_va_start(values, format);
    length = dtl_c_vsnprintf(dtl_report->text + dtl_report->cursor, room, format, values);
    __builtin_va_end(values);
    dtl_report->cursor += length < room ? length : room - 1;
}

DTL_RUNTIME static void dtl_end_line(void)
{
    dtl_put("\n");
    if (dtl_report->cursor < DTL_REPORT_SIZE - 1)
        dtl_report->length = dtl_report->cursor;
}

/* Starts the line "fail LINE TITLE SUBJECT EXPECTED ACTUAL". With no EXPECTED, ACTUAL is the whole message. */
DTL_RUNTIME static void dtl_begin_failure(const char *subject)
{
    int depth = 0;
    dtl_report->cursor = dtl_report->length;
    dtl_put("fail\t%d\t%s\t", dtl_report->line, dtl_report->title);
    for (; subject && *subject; subject++) {
        dtl_put("%c", *subject);
        if (subject[0] == '[' && subject[1] == ']')
            dtl_put("%lu", dtl_index[depth++]);
    }
    dtl_put("\t");
}

DTL_RUNTIME static void dtl_end_failure(void)
{
    if (dtl_report->failures++ < DTL_MOST_FAILURES)
        dtl_end_line();
    dtl_report->cursor = dtl_report->length;
}

DTL_RUNTIME static void dtl_fail(const char *message, const char *detail)
{
    dtl_begin_failure(0);
    dtl_put("\t%s%s", message, detail);
    dtl_end_failure();
}

DTL_RUNTIME static void dtl_put_character(unsigned char character, char quote)
{
    if (character == '\n' || character == '\r' || character == '\t')
        dtl_put("\\%c", character == '\n' ? 'n' : character == '\r' ? 'r' : 't');
    else if (character == quote || character == '\\')
        dtl_put("\\%c", character);
    else
        dtl_put(character >= ' ' && character <= '~' ? "%c" : quote == '"' ? "\\%03o" : "\\%o", character);
}

DTL_RUNTIME static void dtl_put_text(const char *text, dtl_size length)
{
    dtl_size at;
    dtl_put("\"");
    for (at = 0; at < length && at < DTL_LONGEST_TEXT; at++)
        dtl_put_character(text[at], '"');
    dtl_put(at < length ? "\"..." : "\"");
}

DTL_RUNTIME static void dtl_put_integer(dtl_bits value, enum dtl_style style)
{
    if (style == DTL_CHAR) {
        dtl_put("'");
        dtl_put_character(value, '\'');
        dtl_put("'");
    } else if (style == DTL_BOOL && value < 2) {
        dtl_put(value ? "true" : "false");
    } else {
        dtl_put(style == DTL_SIGNED ? "%ld" : style == DTL_HEX ? "0x%lX" : "%lu", value);
    }
}

/* With the fewest digits that give the same value back. */
DTL_RUNTIME static void dtl_put_float(long double value, enum dtl_precision precision)
{
    char text[48];
    int digits;
    if (value - value != 0) {
        dtl_put(value > 0 ? "$inf" : value < 0 ? "-$inf" : "$nan");
        return;
    }
    for (digits = 6; digits <= 36; digits++) {
        long double back;
        dtl_c_snprintf(text, sizeof text, "%.*Lg", digits, value);
        back = dtl_c_strtold(text, 0);
        if ((precision == DTL_FLOAT ? (float)back : precision == DTL_DOUBLE ? (double)back : back) == value)
            break;
    }
    dtl_put(dtl_c_strchr(text, '.') || dtl_c_strchr(text, 'e') ? "%s" : "%s.0", text);
}
