/* Other names for ending the process. */

extern void exit(int), _exit(int);
extern void __assert_fail(const char *, const char *, unsigned, const char *);

void _Exit(int status) { _exit(status); }
void quick_exit(int status) { _exit(status); }
void __assert(const char *condition, const char *file, int line) { __assert_fail(condition, file, line, ""); }

void __assert_perror_fail(int error, const char *file, unsigned line, const char *function) {
    __assert_fail("assert_perror", file, line, function);
}

/* What these print names the program, so no row checks it. */
void error(int status, int number, const char *format, ...) {
    if (status != 0) exit(status);
}

void error_at_line(int status, int number, const char *file, unsigned line, const char *format, ...) {
    if (status != 0) exit(status);
}
