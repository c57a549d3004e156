/* For a stub that has taken over a library function's own symbol: the way to the real one, and who should get it. */

DTL_C(void *, dlsym, (void *, const char *));
extern const char dtl_program_start[] __asm__("__executable_start"), dtl_program_end[] __asm__("__etext");
extern const char dtl_runtime_start[] __asm__("__start_dtl_runtime"), dtl_runtime_end[] __asm__("__stop_dtl_runtime");

DTL_RUNTIME dtl_code dtl_library(const char *symbol)
{
    void *const next_in_search_order = (void *)-1;
    return (dtl_code)(dtl_size)dtl_c_dlsym(next_in_search_order, symbol);
}

/* Whether a call comes from a library, from the runtime, or from gcov at the end of the process. */
DTL_RUNTIME int dtl_is_outsider(const void *caller)
{
    dtl_size at = (dtl_size)caller;
    return dtl_is_over || at < (dtl_size)dtl_program_start || at > (dtl_size)dtl_program_end
           || (at > (dtl_size)dtl_runtime_start && at <= (dtl_size)dtl_runtime_end);
}
