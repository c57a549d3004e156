/* Runs the call under test, and comes back from it however it ends. */

enum dtl_ending dtl_ending;
int dtl_status;

static const struct dtl_test *dtl_test;
static struct dtl_jump *dtl_way_back;
static int dtl_process, dtl_is_calling, dtl_is_over, dtl_catches_exit, dtl_failures_at_pause;
static long dtl_calls_at_pause;
static const struct dtl_range *dtl_unmapped;
/* What the stack holds before a call, so that a value read from an unset variable is at least the same each time. */
static dtl_bits dtl_stack_fill = 0x4141414141414141;
/* By descriptor, the files that stand for standard input, output and error, and where the last call began in them. */
static int dtl_captured[3];
static long dtl_capture_start[3];

/* Set by the optional parts of the runtime. A handler returns whether the signal was its own. */
static int (*dtl_breakpoint_signal)(struct dtl_signal *signal, dtl_bits *context);
static void (*dtl_device_protect)(int is_protected);
static void (*dtl_device_reset)(void);
static void (*dtl_heap_inspect)(int is_after_call);

static void dtl_forget_stubs(void);
static void dtl_check_calls(void);

DTL_RUNTIME __attribute__((__noreturn__)) static void dtl_leave(enum dtl_ending ending, int status)
{
    if (!dtl_way_back)
        dtl_c__exit(ending == DTL_EXITS ? status : 2);
    dtl_ending = ending;
    dtl_status = status;
    dtl_c_siglongjmp(dtl_way_back, 1);
}

DTL_RUNTIME static void dtl_on_exit(int status, void *unused)
{
    (void)unused;
    dtl_catches_exit = 0;
    if (dtl_way_back)
        dtl_leave(DTL_EXITS, status);
}

DTL_RUNTIME static void dtl_on_signal(int number, struct dtl_signal *signal, void *context)
{
    if (dtl_breakpoint_signal && dtl_breakpoint_signal(signal, context))
        return;
    dtl_leave(number == DTL_SIGABRT ? DTL_ABORTS : DTL_CRASHES, number);
}

DTL_RUNTIME __attribute__((__noinline__)) static void dtl_fill_stack(void)
{
    volatile dtl_bits words[4096];
    dtl_size at;
    for (at = 0; at < sizeof words / sizeof *words; at++)
        words[at] = dtl_stack_fill;
}

/* Runs one part of the test, and sets `dtl_ending` and `dtl_status`. */
DTL_RUNTIME static void dtl_guard(int part)
{
    struct dtl_jump here, *outer = dtl_way_back;
    if (!dtl_catches_exit && dtl_c_on_exit)
        dtl_catches_exit = !dtl_c_on_exit(dtl_on_exit, 0);
    dtl_way_back = &here;
    if (!dtl_c___sigsetjmp(&here, 0)) {
        if (dtl_is_calling)
            dtl_fill_stack();
        dtl_test->run(part);
        dtl_ending = DTL_RETURNS;
        dtl_status = 0;
    }
    dtl_way_back = outer;
    /* A process that the unit forked must not go on with the test. */
    if (dtl_c_getpid() != dtl_process)
        dtl_c__exit(dtl_status);
}

/* Leaves through exit, which writes the counts of a --coverage build. After a crash they would be wrong. */
DTL_RUNTIME __attribute__((__noreturn__)) static void dtl_finish(void)
{
    dtl_way_back = 0;
    dtl_is_over = dtl_report->is_finished = 1;
    if (dtl_ending == DTL_CRASHES)
        dtl_c__exit(1);
    dtl_c_exit(0);
}

DTL_RUNTIME static void dtl_fail_by_signal(int number)
{
    if (number == DTL_SIGPROF || number == DTL_SIGXCPU)
        dtl_fail("ran out of time", "");
    else if (number == DTL_SIGXFSZ)
        dtl_fail("printed too much", "");
    else
        dtl_fail("crashed: ", dtl_c_strsignal(number));
}

DTL_RUNTIME __attribute__((__noreturn__)) static void dtl_fail_ending(enum dtl_ending wanted)
{
    static const char *const words[] = { "a return", "exits", "aborts", "stops" };
    if (dtl_ending == DTL_CRASHES) {
        dtl_fail_by_signal(dtl_status);
        if (dtl_unmapped) {
            dtl_begin_failure(0);
            dtl_put("\tthis build cannot map the address 0x%lX", dtl_unmapped->address);
            dtl_end_failure();
        }
    } else {
        dtl_begin_failure(0);
        dtl_put("%s\t%s", words[wanted], words[dtl_ending]);
        if (dtl_ending == DTL_EXITS)
            dtl_put(" %d", dtl_status);
        dtl_end_failure();
    }
    dtl_finish();
}

DTL_RUNTIME static void dtl_report_ending(void)
{
    dtl_report->cursor = dtl_report->length;
    dtl_put("end\t%d\t%d", dtl_ending, dtl_status);
    dtl_end_line();
}

DTL_RUNTIME void dtl_step(int line, const char *title)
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
    dtl_c_fflush(dtl_c_stdout);
    dtl_capture_start[1] = dtl_c_lseek(dtl_captured[1], 0, DTL_SEEK_END);
    dtl_capture_start[2] = dtl_c_lseek(dtl_captured[2], 0, DTL_SEEK_END);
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
    dtl_c_fflush(dtl_c_stdout);
    dtl_c_fflush(dtl_c_stderr);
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
        dtl_fail_integer("exit status", words, dtl_status, DTL_SIGNED);
}

/* What was printed from `start` on, with a NUL after it. */
DTL_RUNTIME static char *dtl_read_captured(int descriptor, long start, dtl_size *length)
{
    int error = DTL_ERRNO;
    long size = dtl_c_lseek(dtl_captured[descriptor], 0, DTL_SEEK_END) - start;
    char *text = dtl_new(size > 0 ? size + 1 : 1);
    size = size > 0 ? dtl_c_pread(dtl_captured[descriptor], text, size, start) : 0;
    *length = size > 0 ? size : 0;
    DTL_ERRNO = error;
    return text;
}
