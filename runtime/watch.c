/* $reads and $writes: the values that a watched place gives, and those that it gets. hook.c and linux/trap.c tell of each
   access. */

struct dtl_read { struct dtl_read *next; dtl_bits value, times; };

struct dtl_watched {
    struct dtl_watched *next;
    char *address, *log;
    int size;
    char is_mapped, is_being_written;
    struct dtl_read *reads, *last_read;
    dtl_size write_count;
};

static struct DTL_OWN_PAGE {
    struct dtl_watched *first;
    char is_in_access, has_moved_buffers;
} dtl_watching;

/* Memory that stands for some addresses of a `map` which the program cannot have. */
static struct dtl_shadow {
    struct dtl_shadow *next;
    dtl_size address, size;
    char *bytes;
} *dtl_shadows;

DTL_RUNTIME static void dtl_forget_watched(void)
{
    dtl_watching.first = 0;
}

DTL_RUNTIME static const struct dtl_range *dtl_map_around(dtl_size address)
{
    const struct dtl_range *map = dtl_maps;
    while (map->size && address - map->address >= map->size)
        map++;
    return map->size ? map : 0;
}

DTL_RUNTIME static int dtl_overlaps(const struct dtl_watched *watched, dtl_size address, dtl_size size)
{
    return address - (dtl_size)watched->address < (dtl_size)watched->size || (dtl_size)watched->address - address < size;
}

DTL_RUNTIME static void dtl_give_next_value(struct dtl_watched *watched)
{
    if (!watched->reads)
        return;
    dtl_set_bits(watched->address, 0, watched->size * 8, watched->reads->value);
    if (watched->reads->next && !--watched->reads->times)
        watched->reads = watched->reads->next;
}

/* The log doubles whenever it is full. */
DTL_RUNTIME static void dtl_log_write(struct dtl_watched *watched)
{
    const dtl_size count = watched->write_count;
    const char *old = watched->log;
    if (count == DTL_MOST_WRITES)
        return;
    if (!(count & (count - 1))) {
        watched->log = dtl_apart((count ? 2 * count : 1) * watched->size);
        dtl_copy(watched->log, old, count * watched->size);
    }
    dtl_copy(watched->log + watched->size * watched->write_count++, watched->address, watched->size);
}

/* The link that leads to this place, or else the one at the end of the list. */
DTL_RUNTIME static struct dtl_watched **dtl_find_watched(const volatile void *address, int size)
{
    struct dtl_watched **link = &dtl_watching.first;
    while (*link && ((*link)->address != address || (*link)->size != size))
        link = &(*link)->next;
    return link;
}

DTL_RUNTIME void dtl_watch(const volatile void *address, int size, int is_volatile)
{
    struct dtl_watched **link = dtl_find_watched(address, size);
    const struct dtl_shadow *shadow = dtl_shadows;
    if (*link)
        return;
    while (shadow && (dtl_size)address - (dtl_size)shadow->bytes >= shadow->size)
        shadow = shadow->next;
    *link = dtl_apart(sizeof **link);
    (*link)->address = dtl_writable(address);
    (*link)->size = size;
    (*link)->is_mapped = shadow || dtl_map_around((dtl_size)address);
    if (!(*link)->is_mapped && (!is_volatile || (dtl_size)address < DTL_GRANULE)) {
        dtl_fail("$reads and $writes need a place inside a `map`, or a volatile object");
        dtl_finish();
    }
    dtl_device_reset = dtl_forget_watched;
}

DTL_RUNTIME void dtl_queue_read(const volatile void *address, int size, dtl_bits value, dtl_bits times)
{
    struct dtl_watched *watched = *dtl_find_watched(address, size);
    struct dtl_read *read = dtl_new(sizeof *read);
    read->value = value;
    read->times = times;
    *(watched->reads ? &watched->last_read->next : &watched->reads) = read;
    watched->last_read = read;
}

DTL_RUNTIME void *dtl_written(const volatile void *address, int size, dtl_size *count)
{
    struct dtl_watched *watched = *dtl_find_watched(address, size);
    *count = watched ? watched->write_count : 0;
    return *count ? watched->log : dtl_new(1);
}

/* Returns the values if there are as many as expected. */
DTL_RUNTIME void *dtl_check_writes(const char *subject, const volatile void *address, int size, dtl_size count,
                                   const char *words)
{
    dtl_size actual;
    void *values = dtl_written(address, size, &actual);
    if (actual == count)
        return values;
    dtl_begin_failure(subject);
    dtl_put("%s\t", words);
    dtl_put_integers(values, actual, size, DTL_HEX);
    dtl_end_failure();
    return 0;
}
