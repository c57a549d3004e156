/* Builds inputs. Each is a heap block of its own, which the unit may free and a sanitizer can guard. */

/* The counters of the loops over repeated elements, outermost first. */
dtl_size dtl_index[256];

static struct dtl_block { struct dtl_block *next; dtl_size start, size; } *dtl_blocks;

DTL_RUNTIME static void *dtl_keep(void *start, dtl_size size)
{
    struct dtl_block *block = dtl_c_calloc(sizeof *block, 1);
    if (!start || !block)
        dtl_give_up("dtl: an input");
    block->next = dtl_blocks;
    block->start = (dtl_size)start;
    block->size = size;
    dtl_blocks = block;
    return start;
}

DTL_RUNTIME void *dtl_new(dtl_size size)
{
    return dtl_keep(dtl_c_calloc(size, 1), size);
}

DTL_RUNTIME void *dtl_new_aligned(dtl_size size, dtl_size alignment)
{
    void *block = dtl_keep(dtl_c_memalign(alignment, size), size);
    dtl_zero(block, size);
    return block;
}

/* The bytes from a pointer to the end of its input, for $len. */
DTL_RUNTIME dtl_size dtl_room(const volatile void *pointer)
{
    const struct dtl_block *block = dtl_blocks;
    while (block && (dtl_size)pointer - block->start >= block->size)
        block = block->next;
    return block ? block->start + block->size - (dtl_size)pointer : 0;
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
