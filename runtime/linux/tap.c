/* The program that prints the Test Anything Protocol, and needs no library. */

DTL_RUNTIME static void dtl_tell_tap(int line, const char *message)
{
    dtl_c_printf("# %s:%d: %s\n", dtl_table, line, message);
}

/* In a description, a bare # would start a directive. */
DTL_RUNTIME static void dtl_print_description(const char *text)
{
    for (; *text; text++)
        dtl_c_printf(*text == '#' || *text == '\\' ? "\\%c" : "%c", *text);
}

int dtl_main(int count, char **arguments) __asm__("main");
DTL_RUNTIME int dtl_main(int count, char **arguments)
{
    const struct dtl_test *test;
    for (count = 0, test = dtl_tests; test->section; test++)
        count += dtl_is_chosen(test, arguments);
    dtl_c_printf("TAP version 13\n1..%d\n", count);
    for (count = 0, test = dtl_tests; test->section; test++) {
        int has_failed;
        if (!dtl_is_chosen(test, arguments))
            continue;
        has_failed = test->run && !dtl_run(test);
        dtl_count(test, has_failed);
        dtl_c_printf("%s %d - ", has_failed ? "not ok" : "ok", ++count);
        dtl_print_description(dtl_table);
        dtl_c_printf(":%ld: ", test->line);
        dtl_print_description(test->title);
        dtl_c_printf("%s\n", test->is_pending && !has_failed ? " # SKIP pending" : "");
        if (has_failed) {
            dtl_tell_failures(dtl_tell_tap);
            dtl_print_sanitizer_report("#");
        }
    }
    return dtl_sum_up("# ", arguments);
}
