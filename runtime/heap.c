/* Keeps a list of the blocks of a test, to find those that a call loses, overruns or frees twice. The port's
   allocator.c has the real allocators. */

enum {
    DTL_FENCE = 2 * sizeof(void *), DTL_FENCE_BYTE = 0xFD, DTL_FREED_BYTE = 0xDD,
    /* Only so many bytes of a block are filled. A larger one is not kept after it is freed, and may grow in place. */
    DTL_SMALL_BLOCK = 4096,
    DTL_ENOMEM = 12, DTL_EINVAL = 22
};

static struct dtl_block {
    /* The next in its bucket, and in the list of the blocks that wait to be searched for pointers. */
    struct dtl_block *next, *next_to_search;
    unsigned char *start;
    dtl_size size;
    /* The unit has allocated it, and has to free it or keep a pointer to it. */
    char is_owed;
    /* A freed block that is not kept has gone back to the C library, which may use its address again. */
    char is_freed, is_kept, is_reached;
} **dtl_buckets, **dtl_by_address, *dtl_to_search;
static dtl_size dtl_live_count, dtl_owed_count, dtl_unreached_count, dtl_fence_size, dtl_kept_bytes;
static int dtl_checks_leaks;

DTL_RUNTIME static int dtl_is_watching(void)
{
    return dtl_buckets && !dtl_is_over;
}

DTL_RUNTIME static void dtl_fill(volatile unsigned char *bytes, int byte, dtl_size size)
{
    for (size = size < DTL_SMALL_BLOCK ? size : DTL_SMALL_BLOCK; size; size--)
        *bytes++ = byte;
}

/* The link that holds the block with this address, or the one at the end of its bucket. */
DTL_RUNTIME static struct dtl_block **dtl_link_to(const volatile void *start)
{
    struct dtl_block **link = dtl_buckets + (dtl_size)start / 16 % (DTL_BUCKETS - 3);
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    return link;
}

DTL_RUNTIME static void dtl_excuse(struct dtl_block *block)
{
    dtl_owed_count -= block->is_owed;
    block->is_owed = 0;
}

DTL_RUNTIME static void dtl_retire(struct dtl_block *block)
{
    dtl_excuse(block);
    dtl_live_count -= !block->is_freed;
    block->is_freed = 1;
}

/* A size that is too large for a fence is too large for the allocator as well. */
DTL_RUNTIME static dtl_size dtl_with_fence(dtl_size size)
{
    return dtl_is_watching() && size + dtl_fence_size > size ? size + dtl_fence_size : size;
}

DTL_RUNTIME static void *dtl_enlist(unsigned char *start, dtl_size size, int is_owed)
{
    struct dtl_block **link;
    if (!start || !dtl_is_watching())
        return start;
    if (*(link = dtl_link_to(start)))
        dtl_retire(*link);
    else
        *link = dtl_require(DTL_REAL(calloc)(1, sizeof **link));
    (*link)->start = start;
    (*link)->size = size;
    (*link)->is_owed = is_owed;
    (*link)->is_freed = 0;
    dtl_live_count++;
    dtl_owed_count += is_owed;
    dtl_fill(start + size, DTL_FENCE_BYTE, dtl_fence_size);
    return start;
}

DTL_RUNTIME static void dtl_check_fence(const struct dtl_block *block)
{
    dtl_size at = 0;
    while (at < dtl_fence_size && block->start[block->size + at] == DTL_FENCE_BYTE)
        at++;
    if (at == dtl_fence_size)
        return;
    dtl_fail("writes past the end of a block of %z bytes", block->size);
    dtl_fill(block->start + block->size, DTL_FENCE_BYTE, dtl_fence_size);
}

DTL_RUNTIME void *dtl_heap_malloc(dtl_size size)
{
    unsigned char *start = DTL_REAL(malloc)(dtl_with_fence(size));
    if (start && dtl_fence_size)
        dtl_fill(start, dtl_stack_fill, size);
    return dtl_enlist(start, size, 1);
}

DTL_RUNTIME void *dtl_heap_calloc(dtl_size count, dtl_size size)
{
    if (size && count > (dtl_size)-1 / size)
        return DTL_REAL(calloc)(count, size);
    return dtl_enlist(DTL_REAL(calloc)(dtl_with_fence(count * size), 1), count * size, 1);
}

DTL_RUNTIME void *dtl_heap_memalign(dtl_size alignment, dtl_size size)
{
    return dtl_enlist(DTL_REAL(memalign)(alignment, dtl_with_fence(size)), size, 1);
}

DTL_RUNTIME void dtl_heap_free(void *start)
{
    struct dtl_block *block = start && dtl_is_watching() ? *dtl_link_to(start) : 0;
    if (block && block->is_kept) {
        dtl_fail("frees a block twice");
        return;
    }
    if (block && !block->is_freed) {
        dtl_check_fence(block);
        dtl_retire(block);
        if (dtl_fence_size)
            dtl_fill(start, DTL_FREED_BYTE, block->size);
        if (!DTL_IS_SANITIZED && block->size <= DTL_SMALL_BLOCK && dtl_kept_bytes < DTL_MOST_KEPT) {
            dtl_kept_bytes += block->size + sizeof *block;
            block->is_kept = 1;
            return;
        }
    }
    DTL_REAL(free)(start);
}

DTL_RUNTIME void *dtl_heap_realloc(void *start, dtl_size size)
{
    struct dtl_block *block = start && dtl_is_watching() ? *dtl_link_to(start) : 0;
    void *moved;
    if (!start)
        return dtl_heap_malloc(size);
    if (block && block->is_kept) {
        dtl_fail("gives realloc a block that is freed");
        return 0;
    }
    /* A small block always moves, so that a pointer to its old place shows. */
    if (size && block && !block->is_freed && block->size <= DTL_SMALL_BLOCK) {
        if ((moved = dtl_heap_malloc(size))) {
            dtl_copy(moved, start, size < block->size ? size : block->size);
            dtl_heap_free(start);
        }
        return moved;
    }
    if (block && !block->is_freed)
        dtl_check_fence(block);
    moved = DTL_REAL(realloc)(start, size ? dtl_with_fence(size) : 0);
    if (block && (moved || !size))
        dtl_retire(block);
    return size ? dtl_enlist(moved, size, 1) : moved;
}

DTL_RUNTIME void *dtl_heap_reallocarray(void *start, dtl_size count, dtl_size size)
{
    if (!size || count <= (dtl_size)-1 / size)
        return dtl_heap_realloc(start, count * size);
    DTL_ERRNO = DTL_ENOMEM;
    return 0;
}

DTL_RUNTIME void *dtl_heap_aligned_alloc(dtl_size alignment, dtl_size size)
{
    return dtl_heap_memalign(alignment, size);
}

DTL_RUNTIME int dtl_heap_posix_memalign(void **result, dtl_size alignment, dtl_size size)
{
    void *start;
    if (alignment < sizeof start || alignment & (alignment - 1))
        return DTL_EINVAL;
    if (!(start = dtl_heap_memalign(alignment, size)))
        return DTL_ENOMEM;
    *result = start;
    return 0;
}

DTL_RUNTIME char *dtl_heap_strndup(const char *text, dtl_size limit)
{
    dtl_size length = 0;
    char *copy;
    while (length < limit && text[length])
        length++;
    if ((copy = dtl_heap_calloc(length + 1, 1)))
        dtl_copy(copy, text, length);
    return copy;
}

DTL_RUNTIME char *dtl_heap_strdup(const char *text)
{
    return dtl_heap_strndup(text, -1);
}

DTL_RUNTIME __WCHAR_TYPE__ *dtl_heap_wcsdup(const __WCHAR_TYPE__ *text)
{
    dtl_size length = 0;
    __WCHAR_TYPE__ *copy;
    while (text[length])
        length++;
    if ((copy = dtl_heap_calloc(length + 1, sizeof *text)))
        dtl_copy(copy, text, length * sizeof *text);
    return copy;
}

DTL_RUNTIME _Bool __dtl_freed(const volatile void *pointer)
{
    const struct dtl_block *block = pointer && dtl_buckets ? *dtl_link_to(pointer) : 0;
    return block && block->is_freed;
}
