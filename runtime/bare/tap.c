/* Prints the Test Anything Protocol, and words the failures of the report as they come. */

enum { DTL_KIND, DTL_LINE, DTL_TITLE, DTL_SUBJECT, DTL_EXPECTED, DTL_ACTUAL };

/* The field of the report's line that is being written. Text of our own goes straight out. */
static char dtl_field, dtl_has_text, dtl_is_failure, dtl_is_direct;
#define dtl_say(...) (dtl_is_direct = 1, dtl_put(__VA_ARGS__), dtl_is_direct = 0)

/* In a description, a bare # would start a directive. */
static void dtl_say_description(const char *text)
{
    for (; DTL_PEEK(text); text++) {
        if (DTL_PEEK(text) == '#' || DTL_PEEK(text) == '\\')
            dtl_port_put('\\');
        dtl_port_put(DTL_PEEK(text));
    }
}

static void dtl_say_verdict(int has_failed)
{
    dtl_say("%sok %d - ", has_failed ? "not " : "", dtl_progress.row + 1);
    dtl_say_description(dtl_table);
    dtl_say(":%l: ", dtl_test->line);
    dtl_say_description(dtl_test->title);
    dtl_send(dtl_test->is_pending && !has_failed ? DTL_TEXT(" # SKIP pending\n") : DTL_TEXT("\n"));
}

static void dtl_output(char byte)
{
    if (dtl_is_direct) {
        dtl_port_put(byte);
    } else if (dtl_field == DTL_KIND && !dtl_has_text && byte == 'f') {
        if (!dtl_progress.failures)
            dtl_say_verdict(1);
        dtl_say("# %s:", dtl_table);
        dtl_progress.is_in_line = dtl_is_failure = dtl_has_text = 1;
    } else if (byte == '\t') {
        if (dtl_is_failure && dtl_has_text && dtl_field != DTL_KIND)
            dtl_send(dtl_field == DTL_EXPECTED ? DTL_TEXT(", got ") : DTL_TEXT(": "));
        dtl_field++;
        dtl_has_text = 0;
    } else {
        if (dtl_is_failure && !dtl_has_text && dtl_field == DTL_EXPECTED)
            dtl_send(DTL_TEXT("expected "));
        if (dtl_is_failure && dtl_field != DTL_KIND)
            dtl_port_put(byte);
        dtl_has_text = 1;
    }
}

static void dtl_close_line(int is_whole)
{
    /* A failure that a crash has cut short counts, since its verdict is out. */
    if (dtl_progress.is_in_line) {
        dtl_port_put('\n');
        dtl_progress.failures += !is_whole;
    }
    dtl_progress.is_in_line = dtl_field = dtl_has_text = dtl_is_failure = 0;
}

static void dtl_begin_run(void)
{
    int count = 0;
    while (dtl_tests[count].section)
        count++;
    dtl_say("TAP version 13\n1..%d\n", count);
}

static void dtl_begin_row(void) {}

static void dtl_end_row(void)
{
    if (!dtl_progress.failures)
        dtl_say_verdict(0);
}

static void dtl_end_run(void)
{
    dtl_say("# %s: %d passed, %d failed, %d pending\n", dtl_table, dtl_progress.passed, dtl_progress.failed,
            dtl_progress.pending);
}

static void dtl_tell_trouble(const char *message)
{
    dtl_say("Bail out! %s\n", message);
}
