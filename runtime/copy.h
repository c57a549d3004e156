/* What a rewritten copy of a source uses. */

#define __builtin_dtl_barrier() __asm__ __volatile__("" ::: "memory")
#define __builtin_dtl_hidden(condition) (condition)
#define __builtin_dtl_flash(address) dtl_read_flash(address)
#define __builtin_avr_delay_cycles(count) ((void)(count))

/* Each gives the address to use in place of `base`, for `size` bytes at that offset. */
void *dtl_reaching(const volatile void *base, dtl_size offset, dtl_size size);
void *dtl_reading(const volatile void *base, dtl_size offset, dtl_size size);
void dtl_wrote(const volatile void *base, dtl_size offset, dtl_size size);
dtl_code dtl_diversion(dtl_code function);
void dtl_halt(void), dtl_check_stack(void);
unsigned char dtl_read_flash(const void *address);

/* The atomic operations make their accesses themselves, so macros of their names tell the runtime. */
#define DTL_AT(hook, place) ((__typeof__(place))hook(place, 0, sizeof *(place)))
#define DTL_ATOMIC_LOAD(name, place, ...) \
    __extension__({ __auto_type dtl_atom = (place); name(DTL_AT(dtl_reading, dtl_atom), __VA_ARGS__); })
#define DTL_ATOMIC_STORE(name, place, ...) __extension__({ \
    __auto_type dtl_atom = (place); \
    name(DTL_AT(dtl_reaching, dtl_atom), ##__VA_ARGS__); \
    dtl_wrote(dtl_atom, 0, sizeof *dtl_atom); })
#define DTL_ATOMIC_UPDATE(name, place, ...) __extension__({ \
    __auto_type dtl_atom = (place); \
    __auto_type dtl_answered = name(DTL_AT(dtl_reading, dtl_atom), __VA_ARGS__); \
    dtl_wrote(dtl_atom, 0, sizeof *dtl_atom); \
    dtl_answered; })
#define DTL_ATOMIC_SWAP(name, place, ...) __extension__({ \
    __auto_type dtl_atom = (place); \
    name(DTL_AT(dtl_reading, dtl_atom), __VA_ARGS__); \
    dtl_wrote(dtl_atom, 0, sizeof *dtl_atom); })
