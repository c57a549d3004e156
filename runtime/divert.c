/* Stubs a function that the program defines. In a rewritten copy, the function begins by asking for its stub. */

static struct dtl_diverted {
    struct dtl_diverted *next;
    dtl_code function, stub;
} *dtl_diverted;
/* The next call of this function is the real one. */
static dtl_code dtl_passing;

DTL_RUNTIME void dtl_divert(dtl_code function, dtl_code stub)
{
    struct dtl_diverted **link = &dtl_diverted;
    while (*link && (*link)->function != function)
        link = &(*link)->next;
    if (!*link)
        *link = dtl_new(sizeof **link);
    (*link)->function = function;
    (*link)->stub = stub;
}

DTL_RUNTIME dtl_code dtl_diversion(dtl_code function)
{
    const struct dtl_diverted *diverted = dtl_diverted;
    if (function == dtl_passing)
        return dtl_passing = 0;
    while (diverted && diverted->function != function)
        diverted = diverted->next;
    return diverted ? diverted->stub : 0;
}

DTL_RUNTIME dtl_code dtl_let_through(dtl_code function)
{
    return dtl_passing = function;
}
