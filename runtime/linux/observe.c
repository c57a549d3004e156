/* The program that the tools build for themselves. It prints each test's report as it is. */

DTL_RUNTIME void dtl_observe_output(int question, int descriptor)
{
    dtl_size length;
    const char *text = dtl_read_captured(descriptor, dtl_capture_start[descriptor], &length);
    if (length <= DTL_LONGEST_TEXT)
        dtl_observe(question, text, length);
}

/* The one argument is the byte with which to fill the stack. */
int dtl_main(int count, char **arguments) __asm__("main");
DTL_RUNTIME int dtl_main(int count, char **arguments)
{
    const struct dtl_test *test;
    if (count > 1)
        dtl_stack_fill = dtl_c_strtold(arguments[1], 0);
    dtl_stack_top = (dtl_size)&test;
    for (test = dtl_tests; test->section; test++) {
        /* The unit's constructors may have printed half a line. */
        dtl_c_printf("\ntest\n");
        if (!test->run)
            continue;
        dtl_run(test);
        dtl_c_printf("%s", dtl_report->text);
        if (dtl_sanitizer_report) {
            dtl_report->cursor = 0;
            for (; *dtl_sanitizer_report; dtl_sanitizer_report++)
                dtl_put_bytes((const unsigned char *)dtl_sanitizer_report, 1);
            dtl_output(0);
            dtl_c_printf("sanitizer\t%s\n", dtl_report->text);
        }
    }
    dtl_c_printf("\ndone\n");
    dtl_is_over = 1;
    return 0;
}
