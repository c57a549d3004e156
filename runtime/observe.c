/* For the programs that the tools build for themselves: reports the bytes behind every `?`, and what the pointers among
   them point into. */

enum { DTL_LONGEST_STRING = 4096 };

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
    dtl_close_line(0);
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
    if (!DTL_SAVE(&here))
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
    for (; size; size--, bytes++) {
        dtl_put_byte("0123456789abcdef"[*bytes >> 4]);
        dtl_put_byte("0123456789abcdef"[*bytes & 15]);
    }
}

/* "bytes QUESTION HEX", without the last field if the memory is not there. */
DTL_RUNTIME void dtl_observe(int question, const volatile void *address, dtl_size size)
{
    const unsigned char *bytes = dtl_writable(address);
    dtl_size at = 0;
    while (at < size && !dtl_is_poisoned(bytes + at))
        at++;
    dtl_put("bytes\t%d%s", question, at == size ? "\t" : "");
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
        dtl_put("anchor\t%d\t%l", oldest->number, (long)(pointer - oldest->pointer));
        return 1;
    }
    for (symbol = dtl_symbols; symbol->address; symbol++) {
        dtl_size offset = (dtl_size)pointer - (dtl_size)symbol->address;
        if (offset < symbol->size + slack) {
            dtl_put("symbol\t%l\t%z", (long)(symbol - dtl_symbols), offset);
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
    dtl_put("pointer\t%d\t%z\t", question, offset);
    if (!dtl_put_target(slot, pointer, 0) && !dtl_put_target(slot, pointer, 1))
        dtl_put("none\t0\t0");
    if (is_text && dtl_measure_string(pointer, &length)) {
        dtl_put("\t");
        dtl_put_bytes((const unsigned char *)pointer, length);
    }
    dtl_end_line();
}
