/* Finds the watched blocks that nothing points to. Like a cautious collector, it takes any word for a pointer. */

/* Fills `dtl_by_address` with the blocks that are not freed, sorted by Shell's method. */
DTL_RUNTIME static void dtl_list_blocks(void)
{
    struct dtl_block *block;
    dtl_size count = 0, gap, at, to;
    DTL_REAL(free)(dtl_by_address);
    dtl_by_address = dtl_require(DTL_REAL(calloc)(dtl_live_count + 1, sizeof block));
    for (at = 0; at < DTL_BUCKETS; at++)
        for (block = dtl_buckets[at]; block; block = block->next)
            if (!block->is_freed)
                dtl_by_address[count++] = block;
    for (gap = count / 2; gap; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (at = gap; at < count; at++) {
            block = dtl_by_address[at];
            for (to = at; to >= gap && dtl_by_address[to - gap]->start > block->start; to -= gap)
                dtl_by_address[to] = dtl_by_address[to - gap];
            dtl_by_address[to] = block;
        }
    }
}

/* The listed block that this word points into, or just past. */
DTL_RUNTIME static struct dtl_block *dtl_block_around(dtl_size word)
{
    dtl_size low = 0, high = word ? dtl_live_count : 0;
    while (low < high) {
        dtl_size middle = (low + high) / 2;
        if ((dtl_size)dtl_by_address[middle]->start <= word)
            low = middle + 1;
        else
            high = middle;
    }
    return low && word - (dtl_size)dtl_by_address[low - 1]->start <= dtl_by_address[low - 1]->size
               ? dtl_by_address[low - 1] : 0;
}

DTL_RUNTIME static void dtl_reach(struct dtl_block *block)
{
    if (block->is_reached)
        return;
    dtl_unreached_count -= block->is_owed;
    block->is_reached = 1;
    block->next_to_search = dtl_to_search;
    dtl_to_search = block;
}

DTL_RUNTIME static void dtl_search(dtl_size start, dtl_size size, void (*found)(struct dtl_block *))
{
    struct dtl_block *block;
    const dtl_size step = __alignof__(void *);
    dtl_size at = (start + step - 1) & -step;
    for (; at + sizeof at <= start + size && dtl_unreached_count; at += step)
        if ((block = dtl_block_around(*(dtl_size *)at)))
            found(block);
}

DTL_RUNTIME static void dtl_search_variables(dtl_size start, dtl_size size)
{
    dtl_search(start, size, dtl_reach);
}

/* A block that is lost before a call is not the call's doing. No block is reported twice. */
DTL_RUNTIME static void dtl_inspect_heap(int is_after_call)
{
    struct dtl_block *block;
    dtl_size at, lost_bytes = 0, lost_count = 0;
    dtl_list_blocks();
    dtl_unreached_count = dtl_owed_count;
    for (dtl_to_search = 0, at = 0; at < dtl_live_count; at++) {
        dtl_check_fence(block = dtl_by_address[at]);
        block->is_reached = 0;
        if (!block->is_owed)
            dtl_reach(block);
    }
    if (dtl_unreached_count)
        dtl_list_variables(dtl_search_variables);
    while ((block = dtl_to_search)) {
        dtl_to_search = block->next_to_search;
        dtl_search((dtl_size)block->start, block->size, dtl_reach);
    }
    for (at = 0; at < dtl_live_count; at++) {
        if (!(block = dtl_by_address[at])->is_reached) {
            lost_bytes += block->size;
            lost_count++;
            dtl_excuse(block);
        }
    }
    if (lost_count && is_after_call && dtl_checks_leaks && dtl_ending == DTL_RETURNS)
        dtl_fail("leaks %z bytes in %z block%s", lost_bytes, lost_count, lost_count > 1 ? "s" : "");
}

/* A stub may keep the block that it is given, and those that the `size` bytes of a local point to. */
DTL_RUNTIME void dtl_hand_over(const volatile void *pointer, int may_keep, dtl_size size)
{
    struct dtl_jump here, *outer = dtl_way_back;
    const enum dtl_ending ending = dtl_ending;
    const int status = dtl_status, was_calling = dtl_is_calling, error = DTL_ERRNO;
    struct dtl_block *block;
    if (!pointer || !dtl_is_watching() || !(dtl_unreached_count = dtl_owed_count))
        return;
    if (!(block = *dtl_link_to(pointer))) {
        dtl_list_blocks();
        block = dtl_block_around((dtl_size)pointer);
    }
    if (block && may_keep)
        dtl_excuse(block);
    DTL_ERRNO = error;
    if (block)
        return;
    /* The pointer may lead anywhere, so a fault only ends the search. */
    dtl_set_calling(0);
    dtl_way_back = &here;
    if (!DTL_SAVE(&here))
        dtl_search((dtl_size)pointer, size, dtl_excuse);
    dtl_way_back = outer;
    dtl_ending = ending;
    dtl_status = status;
    dtl_set_calling(was_calling);
}

DTL_RUNTIME static void *dtl_new_input(dtl_size size, dtl_size alignment)
{
    const dtl_size room = dtl_with_fence(size);
    void *start = alignment ? DTL_REAL(memalign)(alignment, room) : DTL_REAL(calloc)(room, 1);
    if (start && alignment)
        dtl_zero(start, size);
    return dtl_enlist(start, size, 0);
}

DTL_RUNTIME void dtl_check_leaks(int is_checked)
{
    dtl_checks_leaks = is_checked;
}

/* A sanitizer has fences of its own, and ours would hide an overrun from it. */
DTL_RUNTIME void dtl_watch_heap(int checks_overruns)
{
    dtl_buckets = dtl_apart(DTL_BUCKETS * sizeof *dtl_buckets);
    dtl_fence_size = checks_overruns && !DTL_IS_SANITIZED ? DTL_FENCE : 0;
    dtl_watched_new = dtl_new_input;
    dtl_heap_inspect = dtl_inspect_heap;
}
