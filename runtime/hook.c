/* What a rewritten copy calls for each access to a register or a `volatile`. Within a `map`, it reaches no real device. */

DTL_RUNTIME void *dtl_reaching(const volatile void *base, dtl_size offset, dtl_size size)
{
    const dtl_size address = (dtl_size)base + offset;
    const struct dtl_range *map = dtl_map_around(address);
    struct dtl_shadow *shadow = dtl_shadows;
#ifdef __AVR__
    if (!map && address < DTL_GRANULE) {
        dtl_begin_failure(0);
        dtl_put("\tthe address ");
        dtl_put_integer(address, DTL_HEX);
        dtl_put(" is in no `map`");
        dtl_end_failure();
        dtl_finish();
    }
#endif
    if (!map || !dtl_needs_shadow(map))
        return dtl_writable(base);
    while (shadow && address - shadow->address >= shadow->size && shadow->address - address >= size)
        shadow = shadow->next;
    if (!shadow) {
        shadow = dtl_apart(sizeof *shadow);
        shadow->next = dtl_shadows;
        shadow->address = address & -(dtl_size)DTL_GRANULE;
        shadow->size = (address - shadow->address + size + DTL_GRANULE - 1) & -(dtl_size)DTL_GRANULE;
        shadow->bytes = dtl_apart(shadow->size);
        dtl_shadows = shadow;
    } else if (address < shadow->address || address - shadow->address + size > shadow->size) {
        dtl_fail("an access of %z bytes to registers crosses a multiple of %d", size, DTL_GRANULE);
        dtl_finish();
    }
    return (void *)((dtl_size)shadow->bytes + (address - shadow->address) - offset);
}

DTL_RUNTIME static void *dtl_access(const volatile void *base, dtl_size offset, dtl_size size,
                                    void (*tell)(struct dtl_watched *))
{
    void *place = dtl_reaching(base, offset, size);
    struct dtl_watched *watched;
    for (watched = dtl_watching.first; watched && dtl_is_calling; watched = watched->next)
        if (dtl_overlaps(watched, (dtl_size)place + offset, size))
            tell(watched);
    return place;
}

DTL_RUNTIME void *dtl_reading(const volatile void *base, dtl_size offset, dtl_size size)
{
    return dtl_access(base, offset, size, dtl_give_next_value);
}

DTL_RUNTIME void dtl_wrote(const volatile void *base, dtl_size offset, dtl_size size)
{
    dtl_access(base, offset, size, dtl_log_write);
}
