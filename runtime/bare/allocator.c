/* The allocators behind heap.c, and where the variables are. A block's memory is not used again within a test. */

enum { DTL_BUCKETS = 16 };
#define DTL_MOST_KEPT ((dtl_size)-1)
#define DTL_REAL(name) dtl_arena_##name

static void *dtl_arena_memalign(dtl_size alignment, dtl_size size)
{
    /* No device has this much. */
    return size > (dtl_size)-1 / 4 ? 0 : dtl_allocate(size, alignment);
}

static void *dtl_arena_malloc(dtl_size size)
{
    return dtl_arena_memalign(0, size);
}

static void *dtl_arena_calloc(dtl_size count, dtl_size size)
{
    return size && count > (dtl_size)-1 / size ? 0 : dtl_arena_malloc(count * size);
}

static void *dtl_arena_realloc(void *start, dtl_size size)
{
    void *moved = size ? dtl_arena_malloc(size) : 0;
    if (moved)
        dtl_copy(moved, start, size);
    return moved;
}

static void dtl_arena_free(void *start)
{
    (void)start;
}

/* Linker scripts differ in what they call the limits of .data and .bss. */
#define DTL_LIMIT(name) extern char dtl_limit##name[] __asm__(#name) __attribute__((__weak__));
DTL_LIMIT(__data_start__) DTL_LIMIT(__data_start) DTL_LIMIT(_sdata) DTL_LIMIT(_data)
DTL_LIMIT(__bss_end__) DTL_LIMIT(__bss_end) DTL_LIMIT(_ebss)

static dtl_size dtl_either(const char *volatile first, dtl_size second)
{
    return first ? (dtl_size)first : second;
}

static void dtl_list_variables(void (*visit)(dtl_size start, dtl_size size))
{
    const dtl_size start = dtl_either(dtl_limit__data_start__, dtl_either(dtl_limit__data_start,
                           dtl_either(dtl_limit_sdata, (dtl_size)dtl_limit_data)));
    const dtl_size end = dtl_either(dtl_limit__bss_end__, dtl_either(dtl_limit__bss_end, (dtl_size)dtl_limit_ebss));
    if (!start || end < start)
        dtl_give_up(DTL_TEXT("to find leaks, the linker script has to define __data_start__ and __bss_end__"));
    visit(start, end - start);
}
