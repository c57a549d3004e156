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
