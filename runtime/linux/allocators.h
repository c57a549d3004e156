/* The linked sources call the allocators by their own symbols. The lines below this make those mean these functions. */

#define DTL_FORWARD(type, name, parameters, arguments) \
    DTL_STUB type dtl_forward_##name parameters { return dtl_heap_##name arguments; }
DTL_FORWARD(void *, malloc, (dtl_size dtl_0), (dtl_0))
DTL_FORWARD(void *, calloc, (dtl_size dtl_0, dtl_size dtl_1), (dtl_0, dtl_1))
DTL_FORWARD(void *, realloc, (void *dtl_0, dtl_size dtl_1), (dtl_0, dtl_1))
DTL_FORWARD(void *, reallocarray, (void *dtl_0, dtl_size dtl_1, dtl_size dtl_2), (dtl_0, dtl_1, dtl_2))
DTL_FORWARD(void *, memalign, (dtl_size dtl_0, dtl_size dtl_1), (dtl_0, dtl_1))
DTL_FORWARD(void *, aligned_alloc, (dtl_size dtl_0, dtl_size dtl_1), (dtl_0, dtl_1))
DTL_FORWARD(int, posix_memalign, (void **dtl_0, dtl_size dtl_1, dtl_size dtl_2), (dtl_0, dtl_1, dtl_2))
DTL_FORWARD(char *, strdup, (const char *dtl_0), (dtl_0))
DTL_FORWARD(char *, strndup, (const char *dtl_0, dtl_size dtl_1), (dtl_0, dtl_1))
DTL_FORWARD(__WCHAR_TYPE__ *, wcsdup, (const __WCHAR_TYPE__ *dtl_0), (dtl_0))
DTL_FORWARD(int, vasprintf, (char **dtl_0, const char *dtl_1, __builtin_va_list dtl_2), (dtl_0, dtl_1, dtl_2))

DTL_STUB void dtl_forward_free(void *dtl_0)
{
    dtl_heap_free(dtl_0);
}

DTL_STUB int dtl_forward_asprintf(char **dtl_0, const char *dtl_1, ...)
{
    __builtin_va_list dtl_list;
    int dtl_result;
    __builtin_va_start(dtl_list, dtl_1);
    dtl_result = dtl_heap_vasprintf(dtl_0, dtl_1, dtl_list);
    __builtin_va_end(dtl_list);
    return dtl_result;
}
