/* Runs the call under test, and comes back from it however it ends. */

enum dtl_ending dtl_ending;
int dtl_status;

static const struct dtl_test *dtl_test;
static struct dtl_jump *dtl_way_back;
static char dtl_is_calling, dtl_is_over;
static long dtl_calls_at_pause, dtl_failures_at_pause;
/* What the stack holds before a call, so that a value read from an unset variable is at least the same each time. */
static unsigned char dtl_stack_fill = 0x41;

/* Set by the optional parts of the runtime. */
static void (*dtl_device_protect)(int is_protected);
static void (*dtl_device_reset)(void);
static void (*dtl_heap_inspect)(int is_after_call);

static void dtl_forget_stubs(void);
static void dtl_check_calls(void);

DTL_RUNTIME __attribute__((__noreturn__, __noinline__)) static void dtl_leave(enum dtl_ending ending, int status)
{
    if (!dtl_way_back)
        dtl_quit(ending == DTL_EXITS ? status : 2);
    dtl_ending = ending;
    dtl_status = status;
    DTL_JUMP(dtl_way_back);
}

DTL_RUNTIME void dtl_halt(void)
{
    dtl_leave(DTL_STOPS, 0);
}

DTL_RUNTIME __attribute__((__noinline__)) static void dtl_fill_stack(void)
{
    volatile unsigned long words[DTL_FILLED_STACK / sizeof(long)];
    const unsigned long word = -1ul / 255 * dtl_stack_fill;
    dtl_size at;
    for (at = 0; at < sizeof words / sizeof *words; at++)
        words[at] = word;
}

/* Runs one part of the test, and sets `dtl_ending` and `dtl_status`. */
DTL_RUNTIME static void dtl_guard(int part)
{
    struct dtl_jump here, *outer = dtl_way_back;
    const char silence = dtl_silence;
    dtl_enter_guard();
    dtl_way_back = &here;
    if (!DTL_SAVE(&here)) {
        if (dtl_is_calling)
            dtl_fill_stack();
        dtl_test->run(part);
        dtl_ending = DTL_RETURNS;
        dtl_status = 0;
    }
    dtl_way_back = outer;
    dtl_silence = silence;
    dtl_leave_guard();
}

DTL_RUNTIME static void dtl_report_ending(void)
{
    dtl_close_line(0);
    dtl_put("end\t%d\t%d", dtl_ending, dtl_status);
    dtl_end_line();
}

DTL_RUNTIME static void dtl_put_ending(enum dtl_ending ending)
{
    dtl_put_string(ending == DTL_RETURNS  ? DTL_TEXT("a return")
                   : ending == DTL_EXITS  ? DTL_TEXT("exits")
                   : ending == DTL_ABORTS ? DTL_TEXT("aborts")
                                          : DTL_TEXT("stops"));
}

/* Reports the crash that `dtl_status` tells of. */
DTL_RUNTIME static void dtl_fail_by_crash(const char *culprit)
{
    dtl_begin_failure(0);
    dtl_put("\t%s", culprit);
    dtl_put_crash(dtl_status);
    dtl_end_failure();
}

DTL_RUNTIME __attribute__((__noreturn__)) static void dtl_fail_ending(enum dtl_ending wanted)
{
    if (dtl_ending == DTL_CRASHES) {
        dtl_fail_by_crash("");
    } else {
        dtl_begin_failure(0);
        dtl_put_ending(wanted);
        dtl_put_byte('\t');
        dtl_put_ending(dtl_ending);
        if (dtl_ending == DTL_EXITS)
            dtl_put(" %d", dtl_status);
        dtl_end_failure();
    }
    dtl_finish();
}

/* Runs `dtl_test` from its start to its end. */
DTL_RUNTIME __attribute__((__noreturn__)) static void dtl_perform(void)
{
    dtl_guard(0);
    if (dtl_ending != DTL_RETURNS)
        dtl_report_ending();
    if (dtl_ending == DTL_CRASHES)
        dtl_fail_by_crash(DTL_TEXT("a check or an input "));
    else if (dtl_ending != DTL_RETURNS)
        dtl_fail("a check or an input did not return");
    dtl_finish();
}

DTL_RUNTIME void dtl_step(long line, const char *title)
{
    dtl_report->line = line;
    dtl_report->title = title;
    dtl_put("step");
    dtl_end_line();
    dtl_forget_stubs();
    if (dtl_device_reset)
        dtl_device_reset();
}

DTL_RUNTIME static void dtl_set_calling(int is_calling)
{
    dtl_is_calling = is_calling;
    if (dtl_device_protect)
        dtl_device_protect(is_calling);
}

DTL_RUNTIME void dtl_call(int part, enum dtl_ending wanted)
{
    int error = DTL_ERRNO;
    dtl_before_call();
    if (dtl_heap_inspect)
        dtl_heap_inspect(0);
    dtl_set_calling(1);
    DTL_ERRNO = error;
    dtl_guard(part);
    error = DTL_ERRNO;
    dtl_set_calling(0);
    dtl_report_ending();
    if (dtl_ending == DTL_CRASHES || (wanted != DTL_ANY_ENDING && wanted != dtl_ending))
        dtl_fail_ending(wanted);
    dtl_after_call();
    dtl_check_calls();
    if (dtl_heap_inspect)
        dtl_heap_inspect(1);
    DTL_ERRNO = error;
}

/* Between two calls of a repeated step, the checks of its invariants stand between these two. */
DTL_RUNTIME void dtl_pause(long calls_made)
{
    dtl_failures_at_pause = dtl_report->failures;
    dtl_calls_at_pause = calls_made;
    dtl_set_calling(0);
}

/* A broken invariant ends the test, so that it is not reported again for each later call. */
DTL_RUNTIME void dtl_resume(void)
{
    if (dtl_report->failures != dtl_failures_at_pause)
        dtl_finish();
    dtl_calls_at_pause = 0;
    dtl_set_calling(1);
}

/* A parent process sees one byte of a status, so 255 and -1 are the same. Any other number has to be exact. */
DTL_RUNTIME void dtl_check_status(int expected, const char *words)
{
    if (expected >= -128 && expected <= 255 ? (dtl_status ^ expected) & 0xFF : dtl_status != expected)
        dtl_fail_integer(DTL_TEXT("exit status"), words, dtl_status, DTL_SIGNED);
}
