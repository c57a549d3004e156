/* Watches places in the untouched source. A watched place's page is protected during the call. An access faults, runs
   alone under the trap flag with the page open, and the page is closed again.

   A volatile variable shares its page with anything, the runtime's own variables and the table of library addresses
   included. So the handler touches nothing but memory of its own until it has opened the pages. */

#ifdef __x86_64__

enum { DTL_PAGE = 4096, DTL_SYS_MPROTECT = 10, DTL_FULLY_BUFFERED = 0 };

DTL_C(int, setvbuf, (void *, char *, int, dtl_size));

DTL_RUNTIME static void dtl_protect_watched(int is_protected)
{
    struct dtl_watched *watched;
    for (watched = dtl_watching.first; watched; watched = watched->next) {
        dtl_size start = (dtl_size)watched->address & -(dtl_size)DTL_PAGE, call = DTL_SYS_MPROTECT;
        dtl_size length = (dtl_size)watched->address + watched->size - start;
        dtl_size rights = is_protected ? 0 : DTL_PROT_READ_WRITE;
        __asm__ __volatile__("syscall" : "+a"(call) : "D"(start), "S"(length), "d"(rights) : "rcx", "r11", "memory");
    }
}

/* The processor reports only where an access starts, and takes a read that is followed by a write for a write. */
struct dtl_access { int size, modifies; };

/* What the prefixes of an instruction say: the sizes of its integer, float and vector operands. */
struct dtl_operands { int word, real, vector; };

DTL_RUNTIME static struct dtl_access dtl_decode_plain(int opcode, int word)
{
    const int is_shift = opcode == 0xC0 || opcode == 0xC1 || (opcode & 0xFC) == 0xD0;
    struct dtl_access access;
    access.modifies = opcode < 0x40 || (opcode & 0xFC) == 0x80 || is_shift || (opcode & 0xF6) == 0xF6;
    access.size = opcode == 0x63 ? 4 : opcode & 1 && (opcode & 0xF8) != 0xD8 ? word : 1;
    return access;
}

/* The opcodes that follow 0x0F. */
DTL_RUNTIME static struct dtl_access dtl_decode_escaped(int opcode, struct dtl_operands sizes)
{
    const int is_bit_test = opcode == 0xAB || opcode == 0xB3 || opcode == 0xBA || opcode == 0xBB;
    struct dtl_access access;
    access.modifies = opcode == 0xC0 || opcode == 0xC1 || is_bit_test;
    if (opcode == 0xB7 || opcode == 0xBF)
        access.size = 2;
    else if (opcode == 0xAF || opcode == 0xB1 || opcode == 0xC1 || is_bit_test || (opcode & 0xF0) == 0x40)
        access.size = sizes.word;
    else if (opcode == 0xD6 || (opcode & 0xFA) == 0x12 || (opcode == 0x7E && sizes.real == 4))
        access.size = 8;
    else if (opcode == 0x2A || opcode == 0x6E || opcode == 0x7E)
        access.size = sizes.word == 8 ? 8 : 4;
    else if (opcode == 0x6F || opcode == 0x7F || opcode == 0xE7)
        access.size = sizes.vector;
    else if ((opcode & 0xFE) == 0x10 || (opcode >= 0x28 && opcode <= 0x2D) || (opcode & 0xF0) == 0x50)
        access.size = sizes.real ? sizes.real : sizes.vector;
    else
        access.size = 1;
    return access;
}

/* Knows the instructions with which compilers move and change scalars. Any other counts as an access to one byte.
   XCHG and CMPXCHG count as writes alone: compilers use them for atomic stores, and after a load of their own. */
DTL_RUNTIME static struct dtl_access dtl_decode(const unsigned char *code)
{
    struct dtl_operands sizes = { 4, 0, 16 };
    for (; (*code & 0xFC) == 0x64 || (*code & 0xE7) == 0x26 || (*code & 0xFC) == 0xF0; code++) {
        if (*code == 0x66)
            sizes.word = 2;
        if (*code == 0xF2 || *code == 0xF3)
            sizes.real = *code == 0xF2 ? 8 : 4;
    }
    if ((*code & 0xF0) == 0x40 && *code++ & 8)
        sizes.word = 8;
    if (*code == 0xC5 || (*code == 0xC4 && (code[1] & 0x1F) == 1)) {
        const unsigned char *vex = code + (*code == 0xC5 ? 1 : 2);
        sizes.word = *code == 0xC4 && *vex & 0x80 ? 8 : 4;
        sizes.real = (*vex & 3) == 3 ? 8 : (*vex & 3) == 2 ? 4 : 0;
        sizes.vector = *vex & 4 ? 32 : 16;
        return dtl_decode_escaped(vex[1], sizes);
    }
    return *code == 0x0F ? dtl_decode_escaped(code[1], sizes) : dtl_decode_plain(*code, sizes.word);
}

DTL_RUNTIME static void dtl_before_access(struct dtl_watched *watched, dtl_size address, struct dtl_access access,
                                          int is_write)
{
    /* The C library scans strings with vectors, which reach into the variables behind them. */
    if (!dtl_overlaps(watched, address, access.size > 8 && !watched->is_mapped ? 1 : access.size))
        return;
    watched->is_being_written = is_write;
    if (!is_write || access.modifies)
        dtl_give_next_value(watched);
}

DTL_RUNTIME static void dtl_after_access(struct dtl_watched *watched)
{
    if (watched->is_being_written)
        dtl_log_write(watched);
    watched->is_being_written = 0;
}

DTL_RUNTIME static int dtl_is_on_watched_page(dtl_size address)
{
    struct dtl_watched *watched;
    for (watched = dtl_watching.first; watched; watched = watched->next) {
        const dtl_size start = (dtl_size)watched->address;
        if (address / DTL_PAGE == start / DTL_PAGE || address / DTL_PAGE == (start + watched->size - 1) / DTL_PAGE)
            return 1;
    }
    return 0;
}

DTL_RUNTIME static void dtl_on_access(int number, struct dtl_signal *signal, void *saved)
{
    const dtl_size address = (dtl_size)signal->address;
    const int was_in_access = dtl_watching.is_in_access;
    struct dtl_watched *watched = dtl_watching.first;
    dtl_bits *context = saved;
    dtl_watching.is_in_access = 0;
    if (was_in_access && number == DTL_SIGTRAP) {
        for (; watched; watched = watched->next)
            dtl_after_access(watched);
        dtl_protect_watched(1);
        context[DTL_REG_EFLAGS] &= ~(dtl_bits)DTL_TRAP_FLAG;
    } else if (!was_in_access && number == DTL_SIGSEGV && dtl_is_on_watched_page(address)) {
        dtl_protect_watched(0);
        for (; watched; watched = watched->next)
            dtl_before_access(watched, address, dtl_decode((const unsigned char *)context[DTL_REG_RIP]),
                              (context[DTL_REG_ERROR] & DTL_FAULT_IS_WRITE) != 0);
        dtl_watching.is_in_access = 1;
        context[DTL_REG_EFLAGS] |= DTL_TRAP_FLAG;
    } else {
        dtl_on_signal(number, signal, saved);
    }
}

/* The kernel cannot read a protected page, so what the unit prints must not reach it from the heap or a variable. */
DTL_RUNTIME static void dtl_move_buffer(void *stream)
{
    const dtl_size size = 1 << 16;
    dtl_c_fflush(stream);
    dtl_c_setvbuf(stream, dtl_pages(size, DTL_MAP_PRIVATE), DTL_FULLY_BUFFERED, size);
}

DTL_RUNTIME void dtl_trap(const volatile void *address, int size, int is_volatile)
{
    dtl_watch(address, size, is_volatile);
    if (!dtl_map_around((dtl_size)address) && !dtl_watching.has_moved_buffers) {
        dtl_watching.has_moved_buffers = 1;
        dtl_move_buffer(dtl_c_stdout);
        dtl_move_buffer(dtl_c_stderr);
    }
    dtl_handle(DTL_SIGSEGV, dtl_on_access);
    dtl_handle(DTL_SIGTRAP, dtl_on_access);
    dtl_device_protect = dtl_protect_watched;
}

#endif
