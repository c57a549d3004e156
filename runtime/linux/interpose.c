/* For a stub that has taken over a library function's own symbol: finds the real function, and tells which callers
   get that one instead of the stub. */

DTL_C(void *, dlsym, (void *, const char *));
extern const char dtl_runtime_start[] __asm__("__start_dtl_runtime"), dtl_runtime_end[] __asm__("__stop_dtl_runtime");

/* The program's own ELF header. Every linker defines this symbol, whereas they disagree on __etext and its kin. */
extern const struct dtl_elf {
    char before[24 + sizeof(long)];
    unsigned long segments_offset;
    char between[8 + sizeof(long)];
    unsigned short segment_count;
} dtl_elf __asm__("__ehdr_start") __attribute__((__visibility__("hidden")));

DTL_RUNTIME dtl_code dtl_library(const char *symbol)
{
    void *const next_in_search_order = (void *)-1;
    return (dtl_code)(dtl_size)dtl_c_dlsym(next_in_search_order, symbol);
}

/* From the ELF header to the end of the last segment. The loadable segments are listed in order of address. */
DTL_RUNTIME static dtl_size dtl_program_size(void)
{
    const struct dtl_segment *segments = (void *)((dtl_size)&dtl_elf + dtl_elf.segments_offset), *first = 0, *last = 0;
    int at;
    for (at = 0; at < dtl_elf.segment_count; at++) {
        if (segments[at].type == DTL_PT_LOAD) {
            last = segments + at;
            first = first ? first : last;
        }
    }
    return last ? last->address + last->size - first->address : 0;
}

/* Whether a call comes from a library, from the runtime, or from gcov at the end of the process. */
DTL_RUNTIME int dtl_is_outsider(const void *caller)
{
    dtl_size at = (dtl_size)caller;
    return dtl_is_over || at - (dtl_size)&dtl_elf > dtl_program_size()
           || (at > (dtl_size)dtl_runtime_start && at <= (dtl_size)dtl_runtime_end);
}
