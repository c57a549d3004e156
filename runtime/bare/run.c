/* Runs one test after each start of the program, so that each finds the variables as the start-up code leaves them. */

/* tap.c or observe.c has these. */
static void dtl_begin_run(void), dtl_begin_row(void), dtl_end_row(void), dtl_end_run(void);
static void dtl_tell_trouble(const char *message);

/* Where the stack was before the innermost guard. */
static char *volatile dtl_safe_stack __attribute__((__used__));
/* These show whether the start-up code has restored .data and .bss. */
static volatile char dtl_is_fresh = 1, dtl_is_stale;

static void dtl_send(const char *text)
{
    for (; DTL_PEEK(text); text++)
        dtl_port_put(DTL_PEEK(text));
}

__attribute__((__noreturn__)) static void dtl_give_up(const char *message)
{
    dtl_close_line(0);
    dtl_tell_trouble(message);
    dtl_quit(2);
}

static void dtl_put_crash(int cause)
{
    dtl_put_string(cause == DTL_TOO_SLOW     ? DTL_TEXT("ran out of time")
                   : cause == DTL_FAULTED    ? DTL_TEXT("crashed: hard fault")
                   : cause == DTL_OVERFLOWED ? DTL_TEXT("crashed: the stack is full")
                                             : DTL_TEXT("crashed: the program started again"));
}

void dtl_crash(enum dtl_cause cause)
{
    if (!dtl_way_back)
        dtl_port_restart();
    dtl_leave(DTL_CRASHES, cause);
}

/* A row must not see a failed malloc only because the arena is small, so a lack of room ends it. */
static void *dtl_allocate(dtl_size size, dtl_size alignment)
{
    const dtl_size first = (dtl_size)dtl_arena, step = alignment ? alignment : __BIGGEST_ALIGNMENT__;
    const dtl_size start = ((first + dtl_arena_used + step - 1) & -step) - first;
    if (start >= sizeof dtl_arena || size >= sizeof dtl_arena - start) {
        dtl_fail("this test needs more than the %z bytes of DTL_ARENA_SIZE", sizeof dtl_arena);
        dtl_finish();
    }
    /* Even an empty block has an address of its own. */
    dtl_arena_used = start + size + 1;
    dtl_zero(dtl_arena + start, size);
    return dtl_arena + start;
}

static int dtl_is_poisoned(const volatile void *address)
{
#ifdef __AVR__
    extern char dtl_end_of_memory[] __asm__("__stack");
    if ((dtl_size)address > (dtl_size)dtl_end_of_memory)
        return 1;
#endif
    return (dtl_size)address - (dtl_size)dtl_arena - dtl_arena_used < sizeof dtl_arena - dtl_arena_used;
}

__attribute__((__noinline__)) static void dtl_enter_guard(void)
{
    char *here = __builtin_frame_address(0);
    /* A guard that ends may have been inside another, and what is below both is free for both. */
    if (!dtl_safe_stack || here < dtl_safe_stack)
        dtl_safe_stack = here;
}

static void dtl_leave_guard(void) {}
static void dtl_before_call(void) {}
static void dtl_after_call(void) {}

dtl_code dtl_library(const char *symbol)
{
    dtl_fail("on this target, the stub of %s cannot reach the real function", symbol);
    dtl_finish();
}

static void dtl_count_row(void)
{
    ++*(dtl_progress.failures ? &dtl_progress.failed : dtl_test->is_pending ? &dtl_progress.pending : &dtl_progress.passed);
    dtl_end_row();
    dtl_progress.is_in_row = 0;
    dtl_progress.row++;
}

static void dtl_finish(void)
{
    dtl_way_back = 0;
    dtl_silence = 0;
    dtl_count_row();
    for (;;)
        dtl_port_restart();
}

int dtl_main(void) __asm__("main");
int dtl_main(void)
{
    const unsigned long seal = 0xD71C0DE5 ^ (dtl_size)dtl_tests;
    const int was_late = dtl_port_start();
    if (dtl_progress.seal != seal) {
        dtl_zero(&dtl_progress, sizeof dtl_progress);
        dtl_progress.seal = seal;
        dtl_begin_run();
    }
    if (!dtl_is_fresh || dtl_is_stale)
        dtl_give_up(DTL_TEXT("the start-up code has to copy .data and to clear .bss each time it runs"));
    dtl_is_fresh = 0;
    dtl_is_stale = 1;
#ifdef __AVR__
    {
        extern char dtl_end_of_texts[] __asm__("__trampolines_start"), dtl_end_of_variables[] __asm__("__heap_start");
        if ((dtl_size)dtl_end_of_texts >> 15 || dtl_end_of_variables + 3 * DTL_FILLED_STACK > (char *)__builtin_frame_address(0))
            dtl_give_up(DTL_TEXT("too many rows for this device; build a batch with -DDTL_FIRST_ROW and -DDTL_LAST_ROW"));
    }
#endif
    while ((dtl_test = dtl_tests + dtl_progress.row)->section) {
        if (dtl_progress.is_in_row) {
            dtl_ending = DTL_CRASHES;
            dtl_status = was_late ? DTL_TOO_SLOW : DTL_RESTARTED;
            dtl_report_ending();
            dtl_fail_by_crash("");
            dtl_finish();
        }
        dtl_progress.is_in_row = 1;
        dtl_progress.failures = 0;
        dtl_progress.line = dtl_test->line;
        dtl_progress.title = dtl_test->title;
        dtl_begin_row();
        if (dtl_test->run)
            dtl_perform();
        dtl_count_row();
    }
    dtl_end_run();
    dtl_quit(dtl_progress.failed != 0);
}
