/* What a program without an operating system needs of its board. cortex_m.c and avr.c have weak definitions, so a board
   can replace any of them. */

/* Runs before each test. It sets up the output and a timer, and tells whether that timer has just reset the processor. */
int dtl_port_start(void);
void dtl_port_put(char byte);
/* Runs the start-up code again, which restores every variable but those in the section .noinit. */
void dtl_port_restart(void);
/* The status is 0 if all tests passed, 1 if one failed and 2 if they could not be run. */
void dtl_port_end(int status);

/* A port calls this in place of the code that has faulted or hangs, outside any handler. It does not return. */
enum dtl_cause { DTL_RESTARTED = 1, DTL_OVERFLOWED = 7, DTL_FAULTED = 11, DTL_TOO_SLOW = 27 };
void dtl_crash(enum dtl_cause cause);

/* A small target takes the rows in batches. They are counted from 1. */
#ifndef DTL_FIRST_ROW
#define DTL_FIRST_ROW 1
#endif
#ifdef DTL_LAST_ROW
#define DTL_HAS_ROW(number) (number >= DTL_FIRST_ROW && number <= DTL_LAST_ROW)
#else
#define DTL_HAS_ROW(number) (number >= DTL_FIRST_ROW)
#endif
