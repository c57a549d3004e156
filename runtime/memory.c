/* Builds inputs. Each is a heap block of its own, which the unit may free and a sanitizer can guard. */

/* Set while the heap is watched. */
static void *(*dtl_watched_new)(dtl_size size, dtl_size alignment);

DTL_RUNTIME static void *dtl_require(void *block)
{
    if (!block) {
        dtl_fail("there is no memory left for this test");
        dtl_finish();
    }
    return block;
}

DTL_RUNTIME void *dtl_new(dtl_size size)
{
    return dtl_new_aligned(size, 0);
}

DTL_RUNTIME void *dtl_new_aligned(dtl_size size, dtl_size alignment)
{
    return dtl_require((dtl_watched_new ? dtl_watched_new : dtl_allocate)(size, alignment));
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

/* These write through `volatile`, so that no compiler makes calls of memcpy and memset of them, which may be stubs. */
DTL_RUNTIME void dtl_copy(const volatile void *to, const volatile void *from, dtl_size size)
{
    volatile char *target = dtl_writable(to);
    const char *source = dtl_writable(from);
    while (size--)
        *target++ = DTL_PEEK(source++);
}

DTL_RUNTIME void dtl_zero(const volatile void *address, dtl_size size)
{
    volatile char *target = dtl_writable(address);
    while (size--)
        *target++ = 0;
}

/* Bits are counted in the order in which a compiler gives them to bit-fields. DTL_BIT is the position of one bit of a
   field's value, and DTL_MASK where that is in its byte. */
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define DTL_BIT(shift, width, bit) ((shift) + (width) - 1 - (bit))
#define DTL_MASK(position) (0x80 >> (position) % 8)
#else
#define DTL_BIT(shift, width, bit) ((shift) + (bit))
#define DTL_MASK(position) (1 << (position) % 8)
#endif

DTL_RUNTIME void dtl_set_bits(const volatile void *address, int shift, int width, dtl_bits value)
{
    unsigned char *bytes = dtl_writable(address);
    int bit;
    for (bit = 0; bit < width; bit++, value >>= 1) {
        const unsigned at = DTL_BIT(shift, width, bit);
        bytes[at / 8] = value & 1 ? bytes[at / 8] | DTL_MASK(at) : bytes[at / 8] & ~DTL_MASK(at);
    }
}

DTL_RUNTIME dtl_bits dtl_get_bits(const volatile void *address, int shift, int width, int is_signed)
{
    const unsigned char *bytes = dtl_writable(address);
    dtl_bits value = 0;
    int bit;
    for (bit = width - 1; bit >= 0; bit--) {
        const unsigned at = DTL_BIT(shift, width, bit), is_set = (bytes[at / 8] & DTL_MASK(at)) != 0;
        value = is_set && is_signed && bit == width - 1 ? ~(dtl_bits)0 : value << 1 | is_set;
    }
    return value;
}

DTL_RUNTIME static int dtl_same_bytes(const char *left, const char *right, dtl_size size)
{
    while (size && DTL_PEEK(left++) == DTL_PEEK(right++))
        size--;
    return !size;
}
