/* The instruction that exchanges is also the one for an atomic store, so it cannot count as a read for $reads. These
   operations therefore read their object once beforehand. */
#define DTL_READ_FIRST(place) \
    __extension__({ __auto_type dtl_place = (place); (void)*(const volatile char *)dtl_place; dtl_place; })
#define __atomic_exchange(place, ...) __atomic_exchange(DTL_READ_FIRST(place), __VA_ARGS__)
#define __atomic_exchange_n(place, ...) __atomic_exchange_n(DTL_READ_FIRST(place), __VA_ARGS__)
#define __atomic_compare_exchange(place, ...) __atomic_compare_exchange(DTL_READ_FIRST(place), __VA_ARGS__)
#define __atomic_compare_exchange_n(place, ...) __atomic_compare_exchange_n(DTL_READ_FIRST(place), __VA_ARGS__)
#define __atomic_test_and_set(place, ...) __atomic_test_and_set(DTL_READ_FIRST(place), __VA_ARGS__)
#define __c11_atomic_exchange(place, ...) __c11_atomic_exchange(DTL_READ_FIRST(place), __VA_ARGS__)
#define __c11_atomic_compare_exchange_strong(place, ...) \
    __c11_atomic_compare_exchange_strong(DTL_READ_FIRST(place), __VA_ARGS__)
#define __c11_atomic_compare_exchange_weak(place, ...) \
    __c11_atomic_compare_exchange_weak(DTL_READ_FIRST(place), __VA_ARGS__)
#define __sync_lock_test_and_set(place, ...) __sync_lock_test_and_set(DTL_READ_FIRST(place), __VA_ARGS__)
#define __sync_bool_compare_and_swap(place, ...) __sync_bool_compare_and_swap(DTL_READ_FIRST(place), __VA_ARGS__)
#define __sync_val_compare_and_swap(place, ...) __sync_val_compare_and_swap(DTL_READ_FIRST(place), __VA_ARGS__)
