/* The program for CUnit: a suite for each section and a test for each row. The parent makes the assertions. */

DTL_C(int, CU_initialize_registry, (void));
DTL_C(void *, CU_add_suite, (const char *, int (*)(void), int (*)(void)));
DTL_C(void *, CU_add_test, (void *, const char *, dtl_code));
DTL_C(int, CU_set_test_active, (void *, int));
DTL_C(void, CU_set_fail_on_inactive, (int));
DTL_C(void, CU_basic_set_mode, (int));
DTL_C(int, CU_basic_run_tests, (void));
DTL_C(int, CU_assertImplementation, (int, unsigned, const char *, const char *, const char *, int));
DTL_C(unsigned, CU_get_number_of_failure_records, (void));
DTL_C(void, CU_cleanup_registry, (void));

/* Adding a test to a suite takes CUnit time for each test that is there already, so a long section is split. */
enum { DTL_LARGEST_SUITE = 1000, DTL_CU_BRM_SILENT = 1 };

/* CUnit calls its active tests in the order in which they were added. */
static const struct dtl_test **dtl_queue;

DTL_RUNTIME static void dtl_tell_cunit(int line, const char *message)
{
    dtl_c_printf("%s:%d: %s\n", dtl_table, line, message);
    dtl_c_CU_assertImplementation(0, line, message, dtl_table, "", 0);
}

DTL_RUNTIME static void dtl_run_next(void)
{
    const struct dtl_test *test = *dtl_queue++;
    int has_passed = dtl_run(test);
    dtl_count(test, !has_passed);
    if (has_passed)
        dtl_c_CU_assertImplementation(1, test->line, test->title, dtl_table, "", 0);
    dtl_tell_failures(dtl_tell_cunit);
    dtl_print_sanitizer_report("");
}

int dtl_main(int count, char **arguments) __asm__("main");
DTL_RUNTIME int dtl_main(int count, char **arguments)
{
    const struct dtl_test *test, *previous = 0, **last;
    void *suite = 0, *added;
    char name[256];
    int size = 0;
    (void)count;
    if (dtl_c_CU_initialize_registry())
        dtl_give_up("dtl: CUnit");
    for (test = dtl_tests; test->section; test++)
        continue;
    last = dtl_queue = dtl_pages((test - dtl_tests + 1) * sizeof *dtl_queue, DTL_MAP_PRIVATE);
    for (test = dtl_tests; test->section; test++) {
        if (!dtl_is_chosen(test, arguments))
            continue;
        if (!previous || dtl_c_strcmp(test->section, previous->section) || size == DTL_LARGEST_SUITE) {
            suite = dtl_c_CU_add_suite(test->section, 0, 0);
            size = 0;
        }
        previous = test;
        size++;
        dtl_c_snprintf(name, sizeof name, "line %ld: %s", test->line, test->title);
        if (!suite || !(added = dtl_c_CU_add_test(suite, name, dtl_run_next)))
            dtl_give_up("dtl: CUnit");
        /* CUnit has no verdict for a row that is pending, so it hears of one only if that fails. */
        if (test->is_pending && (!test->run || dtl_run(test))) {
            dtl_c_CU_set_test_active(added, 0);
            dtl_count(test, 0);
        } else {
            *last++ = test;
        }
    }
    dtl_c_CU_set_fail_on_inactive(0);
    dtl_c_CU_basic_set_mode(DTL_CU_BRM_SILENT);
    if (dtl_c_CU_basic_run_tests() || (dtl_c_CU_get_number_of_failure_records() && !dtl_failed))
        dtl_give_up("dtl: CUnit");
    dtl_c_CU_cleanup_registry();
    return dtl_sum_up("", arguments);
}
