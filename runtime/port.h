/* What the core needs of a port: linux/ or bare/. Before this, the port's system.c has defined DTL_RUNTIME, the limits,
   DTL_ERRNO, `struct dtl_jump` with DTL_SAVE and DTL_JUMP, DTL_PEEK, and `dtl_report`. */

/* One byte of the report, and the end of a line. A line that is not whole is to be ignored. */
static void dtl_output(char byte);
static void dtl_close_line(int is_whole);
static void dtl_put_crash(int cause);

/* Zeros, or NULL. An alignment of 0 is that of malloc. */
static void *dtl_allocate(dtl_size size, dtl_size alignment);
/* Whether the address is known to belong to no object. */
static int dtl_is_poisoned(const volatile void *address);

/* Around any part of a test, and around the call under test. */
static void dtl_enter_guard(void), dtl_leave_guard(void);
static void dtl_before_call(void), dtl_after_call(void);

/* Ends the test. The next one starts from the initial state. */
__attribute__((__noreturn__)) static void dtl_finish(void);
