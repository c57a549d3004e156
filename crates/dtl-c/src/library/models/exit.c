/* Other names for ending the process. */

extern void _exit(int);
extern void __assert_fail(const char *, const char *, unsigned, const char *);

void _Exit(int status) { _exit(status); }
void quick_exit(int status) { _exit(status); }
void __assert(const char *condition, const char *file, int line) { __assert_fail(condition, file, line, ""); }

void __assert_perror_fail(int error, const char *file, unsigned line, const char *function) {
    __assert_fail("assert_perror", file, line, function);
}
