/* The program that the tools build for themselves. It prints each test's report as it is, with the bytes behind
   every `?` and what the pointers among them point into. */

enum { DTL_LONGEST_STRING = 4096, DTL_STACK_SIZE = 1 << 23 };

/* An input object, and the pointer that led to it when it was built. An observed pointer into the object is spelled
   relative to that one, as in `text + 3`. */
static struct dtl_anchor {
    struct dtl_anchor *next, *parent;
    int number;
    char *const *slot, *pointer, *start;
    dtl_size size;
} *dtl_anchors;
static dtl_size dtl_stack_top;

DTL_RUNTIME void dtl_try(int part)
{
    enum dtl_ending ending = dtl_ending;
    int status = dtl_status, error = DTL_ERRNO;
    dtl_guard(part);
    dtl_report->cursor = dtl_report->length;
    dtl_ending = ending;
    dtl_status = status;
    DTL_ERRNO = error;
}

DTL_RUNTIME void dtl_anchor(int number, int parent, const volatile void *slot, long offset, dtl_size size)
{
    struct dtl_anchor *anchor = dtl_new(sizeof *anchor);
    for (anchor->parent = parent < 0 ? 0 : dtl_anchors; anchor->parent && anchor->parent->number != parent;)
        anchor->parent = anchor->parent->next;
    anchor->next = dtl_anchors;
    anchor->number = number;
    anchor->slot = dtl_writable(slot);
    anchor->pointer = *anchor->slot;
    anchor->start = anchor->pointer - offset;
    anchor->size = size;
    dtl_anchors = anchor;
}

/* A step's parameters go out of scope when it ends, so later steps cannot spell pointers with them. */
DTL_RUNTIME void dtl_drop_anchors(int first, int end)
{
    struct dtl_anchor **link = &dtl_anchors;
    while (*link) {
        if ((*link)->number >= first && (*link)->number < end)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

/* Whether the byte belongs to a live object, as far as can be told. It may fault for an address that is not mapped. */
DTL_RUNTIME static int dtl_is_live(const volatile void *address)
{
    /* The unit's frames are alive only while one of its calls to a stub is being checked. */
    int is_dead_frame = !dtl_arguments && dtl_stack_top - (dtl_size)address < DTL_STACK_SIZE;
    return !is_dead_frame && !dtl_is_poisoned(address);
}

/* Returns whether a whole string is there. A pointer may hold anything, so a fault only means that there is none. */
DTL_RUNTIME static int dtl_measure_string(const char *text, dtl_size *length)
{
    struct dtl_jump here, *outer = dtl_way_back;
    enum dtl_ending ending = dtl_ending;
    int status = dtl_status;
    volatile int is_whole = 0;
    dtl_way_back = &here;
    if (!dtl_c___sigsetjmp(&here, 0))
        for (*length = 0; *length < DTL_LONGEST_STRING && dtl_is_live(text + *length); ++*length)
            if ((is_whole = !text[*length]))
                break;
    dtl_way_back = outer;
    dtl_ending = ending;
    dtl_status = status;
    return is_whole;
}

DTL_RUNTIME static void dtl_put_bytes(const unsigned char *bytes, dtl_size size)
{
    for (; size && dtl_report->cursor < DTL_REPORT_SIZE - 3; size--, bytes++) {
        dtl_report->text[dtl_report->cursor++] = "0123456789abcdef"[*bytes >> 4];
        dtl_report->text[dtl_report->cursor++] = "0123456789abcdef"[*bytes & 15];
    }
}

/* "bytes QUESTION HEX", without the last field if the memory is not there. */
DTL_RUNTIME void dtl_observe(int question, const volatile void *address, dtl_size size)
{
    const unsigned char *bytes = dtl_writable(address);
    dtl_size at = 0;
    while (at < size && !dtl_is_poisoned(bytes + at))
        at++;
    dtl_put(at == size ? "bytes\t%d\t" : "bytes\t%d", question);
    dtl_put_bytes(bytes, at == size ? size : 0);
    dtl_end_line();
}

DTL_RUNTIME static int dtl_still_points(const struct dtl_anchor *anchor)
{
    if (!anchor)
        return 1;
    return dtl_still_points(anchor->parent) && dtl_is_live(anchor->slot) && *anchor->slot == anchor->pointer;
}

/* Prints "anchor NUMBER OFFSET" or "symbol NUMBER OFFSET". `slack` is 1 to accept the end of an object too. */
DTL_RUNTIME static int dtl_put_target(const void *slot, const char *pointer, int slack)
{
    const struct dtl_anchor *anchor, *oldest = 0;
    const struct dtl_symbol *symbol;
    for (anchor = dtl_anchors; anchor; anchor = anchor->next)
        if ((dtl_size)pointer - (dtl_size)anchor->start < anchor->size + slack && anchor->slot != slot
            && dtl_still_points(anchor))
            oldest = anchor;
    if (oldest) {
        dtl_put("anchor\t%d\t%ld", oldest->number, (long)(pointer - oldest->pointer));
        return 1;
    }
    for (symbol = dtl_symbols; symbol->address; symbol++) {
        dtl_size offset = (dtl_size)pointer - (dtl_size)symbol->address;
        if (offset < symbol->size + slack) {
            dtl_put("symbol\t%ld\t%lu", (long)(symbol - dtl_symbols), offset);
            return 1;
        }
    }
    return 0;
}

/* "pointer QUESTION OFFSET KIND NUMBER OFFSET HEX", with the last field only for a whole string. */
DTL_RUNTIME void dtl_observe_pointer(int question, const volatile void *address, dtl_size offset, int is_text)
{
    const char *slot = (char *)dtl_writable(address) + offset, *pointer;
    dtl_size length = 0;
    dtl_copy(&pointer, slot, sizeof pointer);
    if (!pointer)
        return;
    dtl_put("pointer\t%d\t%lu\t", question, offset);
    if (!dtl_put_target(slot, pointer, 0) && !dtl_put_target(slot, pointer, 1))
        dtl_put("none\t0\t0");
    if (is_text && dtl_measure_string(pointer, &length)) {
        dtl_put("\t");
        dtl_put_bytes((const unsigned char *)pointer, length);
    }
    dtl_end_line();
}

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
        dtl_stack_fill = (dtl_bits)dtl_c_strtold(arguments[1], 0) * 0x0101010101010101;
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
                dtl_put("%02x", (unsigned char)*dtl_sanitizer_report);
            dtl_c_printf("sanitizer\t%s\n", dtl_report->text);
        }
    }
    dtl_c_printf("\ndone\n");
    dtl_is_over = 1;
    return 0;
}
