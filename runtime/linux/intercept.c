/* Stubs a function that the program defines, with a breakpoint on its first instruction. Its source stays as it is,
   so static functions, pointers to it and gcov all work. */

#ifdef __x86_64__

enum { DTL_BREAKPOINT = 0xCC };

static struct dtl_breakpoint {
    struct dtl_breakpoint *next;
    unsigned char *entry, replaced;
    dtl_code stub;
} *dtl_breakpoints, *dtl_stepping_over;

DTL_RUNTIME static struct dtl_breakpoint *dtl_breakpoint_at(dtl_size address)
{
    struct dtl_breakpoint *breakpoint = dtl_breakpoints;
    while (breakpoint && (dtl_size)breakpoint->entry != address)
        breakpoint = breakpoint->next;
    return breakpoint;
}

DTL_RUNTIME static int dtl_on_breakpoint(struct dtl_signal *signal, dtl_bits *context)
{
    struct dtl_breakpoint *hit = dtl_breakpoint_at(context[DTL_REG_RIP] - 1);
    if (signal->number != DTL_SIGTRAP || !(hit || dtl_stepping_over))
        return 0;
    if (dtl_stepping_over) {
        *dtl_stepping_over->entry = DTL_BREAKPOINT;
        dtl_stepping_over = 0;
        context[DTL_REG_EFLAGS] &= ~(dtl_bits)DTL_TRAP_FLAG;
    } else if ((dtl_size)dtl_passing == (dtl_size)hit->entry) {
        /* Run the real first instruction alone, and then put the breakpoint back for recursive calls. */
        dtl_passing = 0;
        dtl_stepping_over = hit;
        *hit->entry = hit->replaced;
        context[DTL_REG_RIP]--;
        context[DTL_REG_EFLAGS] |= DTL_TRAP_FLAG;
    } else {
        context[DTL_REG_RIP] = (dtl_size)hit->stub;
    }
    return 1;
}

DTL_RUNTIME void dtl_intercept(dtl_code function, dtl_code stub)
{
    dtl_size address = (dtl_size)function, page = dtl_c_getpagesize();
    struct dtl_breakpoint *breakpoint;
    if (dtl_breakpoint_at(address))
        return;
    if (dtl_c_mprotect((void *)(address & -page), page, DTL_PROT_ALL)) {
        dtl_fail("this system does not let a test stub the program's own functions");
        dtl_finish();
    }
    breakpoint = dtl_new(sizeof *breakpoint);
    breakpoint->next = dtl_breakpoints;
    breakpoint->entry = (unsigned char *)address;
    breakpoint->replaced = *breakpoint->entry;
    breakpoint->stub = stub;
    *breakpoint->entry = DTL_BREAKPOINT;
    dtl_breakpoints = breakpoint;
    dtl_breakpoint_signal = dtl_on_breakpoint;
}

#endif
