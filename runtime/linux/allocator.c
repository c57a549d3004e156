/* The allocators behind heap.c, and where the variables are. */

/* Freed blocks are kept up to DTL_MOST_KEPT bytes, so that no new block gets the address of one. */
enum { DTL_BUCKETS = 1 << 12, DTL_MOST_KEPT = 1 << 26 };

DTL_C(void *, malloc, (dtl_size));
DTL_C(void *, realloc, (void *, dtl_size));
DTL_C(void, free, (void *));
/* The start of what dl_iterate_phdr tells of a program or a library. */
struct dtl_module {
    dtl_size base;
    const char *name;
    const struct dtl_segment *segments;
    unsigned short segment_count;
    dtl_bits loads, unloads;
    dtl_size thread_module;
    char *thread_data;
};
DTL_C(int, dl_iterate_phdr, (int (*)(struct dtl_module *, dtl_size, void *), void *));

/* The tests define this if the allocators' own symbols lead here, so that the real ones have to be looked up. */
extern dtl_code (*const dtl_find_allocator)(const char *symbol) __attribute__((__weak__));

/* A sanitizer that is linked into the program has its allocators under other names too. */
DTL_RUNTIME static dtl_code dtl_allocator(dtl_code *known, const char *symbol, dtl_code plain, dtl_code sanitized)
{
    if (!*known)
        *known = !&dtl_find_allocator ? plain : sanitized ? sanitized : dtl_find_allocator(symbol);
    return *known;
}
#define DTL_ALLOCATOR(name) \
    static dtl_code dtl_known_##name; \
    extern void dtl_sanitized_##name(void) __asm__("__interceptor_" #name) __attribute__((__weak__));
#define DTL_REAL(name) \
    ((__typeof__(dtl_c_##name) *)dtl_allocator(&dtl_known_##name, #name, (dtl_code)dtl_c_##name, dtl_sanitized_##name))
DTL_ALLOCATOR(malloc)
DTL_ALLOCATOR(calloc)
DTL_ALLOCATOR(realloc)
DTL_ALLOCATOR(memalign)
DTL_ALLOCATOR(free)

/* The program comes first, and has the unit's variables and the test's own values. */
DTL_RUNTIME static int dtl_list_segments(struct dtl_module *program, dtl_size size, void *visitor)
{
    const struct dtl_segment *segment = program->segments;
    void (*const visit)(dtl_size, dtl_size) = *(void (**)(dtl_size, dtl_size))visitor;
    (void)size;
    for (; segment < program->segments + program->segment_count; segment++) {
        if (segment->type == DTL_PT_LOAD && segment->flags & DTL_PF_W)
            visit(program->base + segment->address, segment->size);
        if (segment->type == DTL_PT_TLS && program->thread_data)
            visit((dtl_size)program->thread_data, segment->size);
    }
    return 1;
}

DTL_RUNTIME static void dtl_list_variables(void (*visit)(dtl_size start, dtl_size size))
{
    dtl_c_dl_iterate_phdr(dtl_list_segments, &visit);
}

DTL_RUNTIME int dtl_heap_vasprintf(char **result, const char *format, __builtin_va_list values)
{
    __builtin_va_list again;
    int length;
    __builtin_va_copy(again, values);
    length = dtl_c_vsnprintf(0, 0, format, again);
    __builtin_va_end(again);
    if (length < 0 || !(*result = dtl_heap_malloc(length + 1ul)))
        return -1;
    return dtl_c_vsnprintf(*result, length + 1ul, format, values);
}

DTL_RUNTIME int dtl_heap_asprintf(char **result, const char *format, ...)
{
    __builtin_va_list values;
    int length;
    __builtin_va_start(values, format);
    length = dtl_heap_vasprintf(result, format, values);
    __builtin_va_end(values);
    return length;
}
