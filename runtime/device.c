/* $reads and $writes. A watched register's page is protected during the call. An access faults, runs alone under the
   trap flag with the page open, and the page is closed again. */

#ifdef __x86_64__

enum { DTL_MOST_WRITES = 1 << 20 };

struct dtl_read { struct dtl_read *next; dtl_bits value, times; };

static struct dtl_register {
    struct dtl_register *next;
    char *address, *written;
    int size, is_being_written;
    struct dtl_read *reads, *last_read;
    dtl_size write_count;
} *dtl_registers;
static int dtl_is_in_access;

DTL_RUNTIME static void dtl_protect_registers(int is_protected)
{
    const dtl_size page = dtl_c_getpagesize();
    struct dtl_register *watched;
    for (watched = dtl_registers; watched; watched = watched->next)
        dtl_c_mprotect((void *)((dtl_size)watched->address & -page), page, is_protected ? 0 : DTL_PROT_READ_WRITE);
}

DTL_RUNTIME static void dtl_forget_registers(void)
{
    dtl_registers = 0;
}

DTL_RUNTIME static void dtl_before_access(struct dtl_register *watched, dtl_size address, int is_write)
{
    if (address - (dtl_size)watched->address >= (dtl_size)watched->size)
        return;
    watched->is_being_written = is_write;
    if (!is_write && watched->reads) {
        dtl_set_bits(watched->address, 0, watched->size * 8, watched->reads->value);
        if (watched->reads->next && !--watched->reads->times)
            watched->reads = watched->reads->next;
    }
}

DTL_RUNTIME static void dtl_after_access(struct dtl_register *watched)
{
    if (watched->is_being_written && watched->write_count < DTL_MOST_WRITES)
        dtl_copy(watched->written + watched->size * watched->write_count++, watched->address, watched->size);
    watched->is_being_written = 0;
}

DTL_RUNTIME static int dtl_on_access(struct dtl_signal *signal, dtl_bits *context)
{
    const dtl_size page = dtl_c_getpagesize(), address = (dtl_size)signal->address;
    struct dtl_register *watched = dtl_registers;
    if (dtl_is_in_access) {
        dtl_is_in_access = 0;
        if (signal->number != DTL_SIGTRAP)
            return 0;
        for (; watched; watched = watched->next)
            dtl_after_access(watched);
        dtl_protect_registers(1);
        context[DTL_REG_EFLAGS] &= ~(dtl_bits)DTL_TRAP_FLAG;
        return 1;
    }
    while (watched && (dtl_size)watched->address / page != address / page)
        watched = watched->next;
    if (signal->number != DTL_SIGSEGV || !watched)
        return 0;
    dtl_protect_registers(0);
    for (; watched; watched = watched->next)
        dtl_before_access(watched, address, (context[DTL_REG_ERROR] & DTL_FAULT_IS_WRITE) != 0);
    dtl_is_in_access = 1;
    context[DTL_REG_EFLAGS] |= DTL_TRAP_FLAG;
    return 1;
}

DTL_RUNTIME static struct dtl_register *dtl_register_at(const volatile void *address)
{
    struct dtl_register *watched = dtl_registers;
    while (watched && watched->address != address)
        watched = watched->next;
    return watched;
}

DTL_RUNTIME void dtl_watch(const volatile void *address, int size)
{
    const struct dtl_range *map = dtl_maps;
    struct dtl_register *watched;
    if (dtl_register_at(address))
        return;
    while (map->size && (dtl_size)address - map->address >= map->size)
        map++;
    if (!map->size) {
        dtl_fail("$reads and $writes need a place inside a `map`", "");
        dtl_finish();
    }
    watched = dtl_new(sizeof *watched);
    watched->next = dtl_registers;
    watched->address = dtl_writable(address);
    watched->written = dtl_pages((dtl_size)DTL_MOST_WRITES * size, DTL_MAP_PRIVATE);
    watched->size = size;
    dtl_registers = watched;
    dtl_device_signal = dtl_on_access;
    dtl_device_protect = dtl_protect_registers;
    dtl_device_reset = dtl_forget_registers;
}

DTL_RUNTIME void dtl_queue_read(const volatile void *address, dtl_bits value, dtl_bits times)
{
    struct dtl_register *watched = dtl_register_at(address);
    struct dtl_read *read = dtl_new(sizeof *read);
    read->value = value;
    read->times = times;
    *(watched->reads ? &watched->last_read->next : &watched->reads) = read;
    watched->last_read = read;
}

DTL_RUNTIME void *dtl_written(const volatile void *address, dtl_size *count)
{
    struct dtl_register *watched = dtl_register_at(address);
    *count = watched->write_count;
    return watched->written;
}

/* Returns the values if there are as many as expected. */
DTL_RUNTIME void *dtl_check_writes(const char *subject, const volatile void *address, dtl_size count, const char *words)
{
    struct dtl_register *watched = dtl_register_at(address);
    if (watched->write_count == count)
        return watched->written;
    dtl_begin_failure(subject);
    dtl_put("%s\t", words);
    dtl_put_integers(watched->written, watched->write_count, watched->size, DTL_HEX);
    dtl_end_failure();
    return 0;
}

#endif
