/* What the core needs, inside the process of a test. */

static int dtl_process, dtl_catches_exit;
/* By descriptor, the files that stand for standard input, output and error, and where the last call began in them. */
static int dtl_captured[3];
static long dtl_capture_start[3];
/* Set by intercept.c. It returns whether the signal was its own. */
static int (*dtl_breakpoint_signal)(struct dtl_signal *signal, dtl_bits *context);
/* For each `map`, whether some of its pages could not be had. */
static char *dtl_is_unmapped;
#define dtl_needs_shadow(map) (!dtl_is_unmapped || dtl_is_unmapped[(map) - dtl_maps])

DTL_RUNTIME static void dtl_output(char byte)
{
    if (dtl_report->cursor < DTL_REPORT_SIZE - 1)
        dtl_report->text[dtl_report->cursor++] = byte;
}

DTL_RUNTIME static void dtl_close_line(int is_whole)
{
    dtl_output('\n');
    if (is_whole && dtl_report->cursor < DTL_REPORT_SIZE - 1)
        dtl_report->length = dtl_report->cursor;
    dtl_report->cursor = dtl_report->length;
}

DTL_RUNTIME static void dtl_put_crash(int cause)
{
    const struct dtl_range *map = dtl_maps;
    if (cause == DTL_SIGPROF || cause == DTL_SIGXCPU)
        dtl_put("ran out of time");
    else if (cause == DTL_SIGXFSZ)
        dtl_put("printed too much");
    else
        dtl_put("crashed: %s", dtl_c_strsignal(cause));
    while (map->size && !(dtl_is_unmapped && dtl_needs_shadow(map)))
        map++;
    if (map->size && cause == DTL_SIGSEGV) {
        dtl_put("; this build cannot map the address ");
        dtl_put_integer(map->address, DTL_HEX);
    }
}

DTL_RUNTIME static void *dtl_allocate(dtl_size size, dtl_size alignment)
{
    void *block = alignment ? dtl_c_memalign(alignment, size) : dtl_c_calloc(size, 1);
    if (block && alignment)
        dtl_zero(block, size);
    return block;
}

DTL_RUNTIME static int dtl_is_poisoned(const volatile void *address)
{
    return dtl_c___asan_address_is_poisoned && dtl_c___asan_address_is_poisoned(address);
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

DTL_RUNTIME static void dtl_enter_guard(void)
{
    if (!dtl_catches_exit && dtl_c_on_exit)
        dtl_catches_exit = !dtl_c_on_exit(dtl_on_exit, 0);
}

/* A process that the unit forked must not go on with the test. */
DTL_RUNTIME static void dtl_leave_guard(void)
{
    if (dtl_c_getpid() != dtl_process)
        dtl_c__exit(dtl_status);
}

DTL_RUNTIME static void dtl_before_call(void)
{
    dtl_c_fflush(dtl_c_stdout);
    dtl_capture_start[1] = dtl_c_lseek(dtl_captured[1], 0, DTL_SEEK_END);
    dtl_capture_start[2] = dtl_c_lseek(dtl_captured[2], 0, DTL_SEEK_END);
}

DTL_RUNTIME static void dtl_after_call(void)
{
    dtl_c_fflush(dtl_c_stdout);
    dtl_c_fflush(dtl_c_stderr);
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

DTL_RUNTIME void dtl_check_output(int descriptor, const char *expected, dtl_size length)
{
    dtl_size printed;
    const char *text = dtl_read_captured(descriptor, dtl_capture_start[descriptor], &printed);
    dtl_compare_text(descriptor == 1 ? "$stdout" : "$stderr", text, printed, expected, length);
}

DTL_RUNTIME int dtl_is_console(const void *stream)
{
    return stream == dtl_c_stdout || stream == dtl_c_stderr;
}
