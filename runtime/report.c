/* Writes the report of a test: lines of tab-separated fields. */

enum { DTL_MOST_FAILURES = 20 };

/* While this is not zero, nothing is written. */
static char dtl_silence;

DTL_RUNTIME static void dtl_put_byte(char byte)
{
    if (!dtl_silence)
        dtl_output(byte);
}

DTL_RUNTIME static void dtl_put_string(const char *text)
{
    for (; DTL_PEEK(text); text++)
        dtl_put_byte(DTL_PEEK(text));
}

DTL_RUNTIME static void dtl_put_digits(dtl_bits value, unsigned char base, int fewest)
{
    char digits[22];
    int count = 0;
    for (; value || count < fewest; value /= base)
        digits[count++] = value % base;
    while (count--)
        dtl_put_byte(digits[count] + (digits[count] < 10 ? '0' : 'A' - 10));
}

DTL_RUNTIME static void dtl_put_signed(dtl_bits value)
{
    if (value >> 63)
        dtl_put_byte('-');
    dtl_put_digits(value >> 63 ? -value : value, 10, 1);
}

/* Knows %s, %c, %d for an int, %l for a long and %z for a size. */
DTL_RUNTIME static void dtl_format(const char *format, ...)
{
    __builtin_va_list values;
    __builtin_va_start(values, format);
    for (; DTL_PEEK(format); format++) {
        const char kind = DTL_PEEK(format) == '%' ? DTL_PEEK(++format) : 0;
        if (kind == 's')
            dtl_put_string(__builtin_va_arg(values, const char *));
        else if (kind == 'd' || kind == 'l')
            dtl_put_signed(kind == 'd' ? __builtin_va_arg(values, int) : __builtin_va_arg(values, long));
        else if (kind == 'z')
            dtl_put_digits(__builtin_va_arg(values, dtl_size), 10, 1);
        else
            dtl_put_byte(kind ? __builtin_va_arg(values, int) : DTL_PEEK(format));
    }
    __builtin_va_end(values);
}
#define dtl_put(format, ...) dtl_format(DTL_TEXT(format), ##__VA_ARGS__, 0)

DTL_RUNTIME static void dtl_end_line(void)
{
    if (!dtl_silence)
        dtl_close_line(1);
}

/* Starts the line "fail LINE TITLE SUBJECT EXPECTED ACTUAL". With no EXPECTED, ACTUAL is the whole message. */
DTL_RUNTIME static void dtl_begin_failure(const char *subject)
{
    int depth = 0;
    dtl_close_line(0);
    dtl_silence += dtl_report->failures >= DTL_MOST_FAILURES;
    dtl_put("fail\t%l\t%s\t", dtl_report->line, dtl_report->title);
    for (; subject && DTL_PEEK(subject); subject++) {
        dtl_put_byte(DTL_PEEK(subject));
        if (DTL_PEEK(subject) == '[' && DTL_PEEK(subject + 1) == ']')
            dtl_put("%z", dtl_index[depth++]);
    }
    dtl_put_byte('\t');
}

DTL_RUNTIME static void dtl_end_failure(void)
{
    dtl_end_line();
    dtl_silence -= dtl_report->failures++ >= DTL_MOST_FAILURES;
}

/* A failure that is only a message. */
#define dtl_fail(format, ...) (dtl_begin_failure(0), dtl_put("\t" format, ##__VA_ARGS__), dtl_end_failure())

DTL_RUNTIME static void dtl_put_character(unsigned char character, char quote)
{
    if (character == '\n' || character == '\r' || character == '\t') {
        dtl_put("\\%c", character == '\n' ? 'n' : character == '\r' ? 'r' : 't');
    } else if (character == quote || character == '\\') {
        dtl_put("\\%c", character);
    } else if (character >= ' ' && character <= '~') {
        dtl_put_byte(character);
    } else {
        dtl_put_byte('\\');
        dtl_put_digits(character, 8, quote == '"' ? 3 : 1);
    }
}

DTL_RUNTIME static void dtl_put_text(const char *text, dtl_size length)
{
    dtl_size at;
    dtl_put_byte('"');
    for (at = 0; at < length && at < DTL_LONGEST_TEXT; at++)
        dtl_put_character(DTL_PEEK(text + at), '"');
    dtl_put_string(at < length ? DTL_TEXT("\"...") : DTL_TEXT("\""));
}

DTL_RUNTIME static void dtl_put_integer(dtl_bits value, enum dtl_style style)
{
    if (style == DTL_CHAR) {
        dtl_put_byte('\'');
        dtl_put_character(value, '\'');
        dtl_put_byte('\'');
    } else if (style == DTL_BOOL && value < 2) {
        dtl_put_string(value ? DTL_TEXT("true") : DTL_TEXT("false"));
    } else if (style == DTL_SIGNED) {
        dtl_put_signed(value);
    } else {
        if (style == DTL_HEX)
            dtl_put("0x");
        dtl_put_digits(value, style == DTL_HEX ? 16 : 10, 1);
    }
}
