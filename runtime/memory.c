/* Builds inputs. Each is a heap block of its own, which the unit may free and a sanitizer can guard. */

/* The counters of the loops over repeated elements, outermost first. */
dtl_size dtl_index[256];

/* Set while the heap is watched. */
static void *(*dtl_watched_new)(dtl_size size, dtl_size alignment);

DTL_RUNTIME static void *dtl_require(void *block)
{
    if (!block)
        dtl_give_up("dtl: an input");
    return block;
}

DTL_RUNTIME void *dtl_new(dtl_size size)
{
    return dtl_require(dtl_watched_new ? dtl_watched_new(size, 0) : dtl_c_calloc(size, 1));
}

DTL_RUNTIME void *dtl_new_aligned(dtl_size size, dtl_size alignment)
{
    void *block = dtl_require(dtl_watched_new ? dtl_watched_new(size, alignment) : dtl_c_memalign(alignment, size));
    dtl_zero(block, size);
    return block;
}

DTL_RUNTIME void *dtl_duplicate(const char *bytes, dtl_size size)
{
    void *block = dtl_new(size);
    dtl_copy(block, bytes, size);
    return block;
}

DTL_RUNTIME void *dtl_writable(const volatile void *address)
{
    return (void *)(dtl_size)address;
}

DTL_RUNTIME void dtl_copy(const volatile void *to, const volatile void *from, dtl_size size)
{
    char *target = dtl_writable(to), *source = dtl_writable(from);
    while (size--)
        *target++ = *source++;
}

DTL_RUNTIME void dtl_zero(const volatile void *address, dtl_size size)
{
    char *target = dtl_writable(address);
    while (size--)
        *target++ = 0;
}

DTL_RUNTIME void dtl_set_bits(const volatile void *address, int shift, int width, dtl_bits value)
{
    unsigned char *bytes = dtl_writable(address);
    for (; width > 0; width--, shift++, value >>= 1)
        bytes[shift / 8] = (bytes[shift / 8] & ~(1 << shift % 8)) | (value & 1) << shift % 8;
}

DTL_RUNTIME dtl_bits dtl_get_bits(const volatile void *address, int shift, int width, int is_signed)
{
    const unsigned char *bytes = dtl_writable(address);
    int bit = shift + width - 1;
    dtl_bits value = is_signed && bytes[bit / 8] >> bit % 8 & 1 ? ~(dtl_bits)0 : 0;
    for (; bit >= shift; bit--)
        value = value << 1 | (bytes[bit / 8] >> bit % 8 & 1);
    return value;
}
