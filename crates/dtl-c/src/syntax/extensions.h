/* The extensions of gcc and clang, as macros that we apply to preprocessed text. */

/* Words that mean nothing to a test. The real compiler checks static assertions. */
#define __extension__
#define __restrict
#define __restrict__
#define _Nonnull
#define _Nullable
#define _Null_unspecified
#define _Static_assert(...)

/* The AVR's flash is memory like any other. */
#define __flash
#define __builtin_dtl_flash(address) (*(address))
#define __builtin_avr_delay_cycles(count) ((void)(count))
#define __builtin_avr_nop() __builtin_dtl_barrier()

/* Other spellings. */
#define __alignof _Alignof
#define __alignof__ _Alignof
#define __asm __asm__
#define __attribute __attribute__
#define __complex _Complex
#define __complex__ _Complex
#define __const const
#define __const__ const
#define __imag __imag__
#define __inline inline
#define __inline__ inline
#define __real __real__
#define __signed signed
#define __signed__ signed
#define __thread _Thread_local
#define __typeof __typeof__
#define __typeof_unqual__(...) __typeof__(((void)0, *(__typeof__(__VA_ARGS__) *)0))
#define __volatile volatile
#define __volatile__ volatile
#define __FUNCTION__ __func__
#define __PRETTY_FUNCTION__ __func__
#define __int128_t __int128
#define __uint128_t unsigned __int128
#define _Float32 float
#define _Float32x double
#define _Float64 double
#define _Float64x long double
#define _Float128 long double
#define __float80 long double
#define __float128 long double

/* lang-c tells a type from an expression only inside sizeof. */
#define typeof(...) __typeof__(__VA_ARGS__)
#define __typeof__(...) __typeof__(sizeof(__VA_ARGS__))
#define _Alignas(...) __attribute__((alignas(sizeof(__VA_ARGS__))))
#define __builtin_types_compatible_p(a, b) __builtin_types_compatible_p(sizeof(a), sizeof(b))

#define __builtin_expect_with_probability(value, expected, probability) __builtin_expect(value, expected)
#define __builtin_unpredictable(value) (value)
#define __builtin_assume(condition) ((void)0)
#define __builtin_assume_aligned(pointer, ...) ((void *)(pointer))
#define __builtin_prefetch(pointer, ...) ((void)(pointer))
#define __builtin_object_size(pointer, kind) ((__typeof__(sizeof 0))((kind) & 2 ? 0 : -1))
#define __builtin_dynamic_object_size(pointer, kind) __builtin_object_size(pointer, kind)
#define __builtin_alloca_with_align(size, alignment) __builtin_alloca(size)
#define __builtin_c23_va_start __builtin_va_start
#define __builtin_va_end(list) ((void)(list))
#define __builtin_va_copy(to, from) ((void)(*(to) = *(from)))
#define __builtin_trap() __builtin_abort()
#define __builtin_flt_rounds() 1
#define __builtin___memcpy_chk(to, from, size, room) __builtin_memcpy(to, from, size)
#define __builtin___memmove_chk(to, from, size, room) __builtin_memmove(to, from, size)
#define __builtin___memset_chk(to, byte, size, room) __builtin_memset(to, byte, size)
#define __builtin___sprintf_chk(to, flag, room, ...) __builtin_sprintf(to, __VA_ARGS__)
#define __builtin___snprintf_chk(to, size, flag, room, ...) __builtin_snprintf(to, size, __VA_ARGS__)

/* Floating point. The functions are in builtins.c. */
#define __builtin_inf() (1.0 / 0.0)
#define __builtin_inff() (1.0f / 0.0f)
#define __builtin_infl() (1.0L / 0.0L)
#define __builtin_huge_val() __builtin_inf()
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_vall() __builtin_infl()
#define __builtin_nanf(payload) ((float)__builtin_nan(payload))
#define __builtin_nanl(payload) ((long double)__builtin_nan(payload))
#define __builtin_isnanf(x) __builtin_isnan(x)
#define __builtin_isnanl(x) __builtin_isnan(x)
#define __builtin_isinf(x) __builtin_isinf_sign(x)
#define __builtin_isinff(x) __builtin_isinf_sign(x)
#define __builtin_isinfl(x) __builtin_isinf_sign(x)
#define __builtin_signbitf(x) __builtin_signbit(x)
#define __builtin_signbitl(x) __builtin_signbit(x)
#define __builtin_dtl_least_normal(x) (sizeof(x) == 4 ? 0x1p-126 : 0x1p-1022)
#define __builtin_isnormal(x) __builtin_dtl_classify(0, 0, 1, 0, 0, x, __builtin_dtl_least_normal(x))
#define __builtin_fpclassify(nan, infinite, normal, subnormal, zero, x) \
    __builtin_dtl_classify(nan, infinite, normal, subnormal, zero, x, __builtin_dtl_least_normal(x))

/* Arithmetic that reports overflow. Each operand travels as 64 bits and whether those are signed. */
#define __builtin_dtl_is_signed(x) ((__typeof__(x))-1 < 0)
#define __builtin_dtl_overflows(name, a, b, result) \
    __builtin_dtl_##name##_overflows(a, __builtin_dtl_is_signed(a), b, __builtin_dtl_is_signed(b), \
                                     8 * sizeof(result), __builtin_dtl_is_signed(result))
#define __builtin_dtl_checked(name, operator, a, b, result) ({ \
    __auto_type __dtl_a = +(a); __auto_type __dtl_b = +(b); \
    __typeof__(*(result)) __dtl_result = (unsigned long long)__dtl_a operator (unsigned long long)__dtl_b; \
    *(result) = __dtl_result; \
    __builtin_dtl_overflows(name, __dtl_a, __dtl_b, __dtl_result); })
#define __builtin_add_overflow(a, b, result) __builtin_dtl_checked(add, +, a, b, result)
#define __builtin_sub_overflow(a, b, result) __builtin_dtl_checked(subtract, -, a, b, result)
#define __builtin_mul_overflow(a, b, result) __builtin_dtl_checked(multiply, *, a, b, result)
#define __builtin_add_overflow_p(a, b, result) __builtin_dtl_overflows(add, a, b, result)
#define __builtin_sub_overflow_p(a, b, result) __builtin_dtl_overflows(subtract, a, b, result)
#define __builtin_mul_overflow_p(a, b, result) __builtin_dtl_overflows(multiply, a, b, result)
#define __builtin_dtl_typed(name, a, b, result) \
    __builtin_##name##_overflow((__typeof__(*(result)))(a), (__typeof__(*(result)))(b), result)
#define __builtin_sadd_overflow(a, b, result) __builtin_dtl_typed(add, a, b, result)
#define __builtin_saddl_overflow(a, b, result) __builtin_dtl_typed(add, a, b, result)
#define __builtin_saddll_overflow(a, b, result) __builtin_dtl_typed(add, a, b, result)
#define __builtin_uadd_overflow(a, b, result) __builtin_dtl_typed(add, a, b, result)
#define __builtin_uaddl_overflow(a, b, result) __builtin_dtl_typed(add, a, b, result)
#define __builtin_uaddll_overflow(a, b, result) __builtin_dtl_typed(add, a, b, result)
#define __builtin_ssub_overflow(a, b, result) __builtin_dtl_typed(sub, a, b, result)
#define __builtin_ssubl_overflow(a, b, result) __builtin_dtl_typed(sub, a, b, result)
#define __builtin_ssubll_overflow(a, b, result) __builtin_dtl_typed(sub, a, b, result)
#define __builtin_usub_overflow(a, b, result) __builtin_dtl_typed(sub, a, b, result)
#define __builtin_usubl_overflow(a, b, result) __builtin_dtl_typed(sub, a, b, result)
#define __builtin_usubll_overflow(a, b, result) __builtin_dtl_typed(sub, a, b, result)
#define __builtin_smul_overflow(a, b, result) __builtin_dtl_typed(mul, a, b, result)
#define __builtin_smull_overflow(a, b, result) __builtin_dtl_typed(mul, a, b, result)
#define __builtin_smulll_overflow(a, b, result) __builtin_dtl_typed(mul, a, b, result)
#define __builtin_umul_overflow(a, b, result) __builtin_dtl_typed(mul, a, b, result)
#define __builtin_umull_overflow(a, b, result) __builtin_dtl_typed(mul, a, b, result)
#define __builtin_umulll_overflow(a, b, result) __builtin_dtl_typed(mul, a, b, result)

/* Atomic operations are plain ones, since a test has one thread. They wrap around, and never scale. */
#define __builtin_dtl_update(pointer, operand, answer, formula) ({ \
    __auto_type __dtl_place = (pointer); __auto_type __dtl_operand = (operand); \
    __auto_type __dtl_old = (__builtin_dtl_barrier(), *__dtl_place); \
    __auto_type __dtl_new = *__dtl_place = (__typeof__(__dtl_old))(formula); \
    __dtl_##answer; })
#define __builtin_dtl_modify(pointer, operator, operand, answer) \
    __builtin_dtl_update(pointer, operand, answer, (unsigned long long)__dtl_old operator (unsigned long long)__dtl_operand)
#define __builtin_dtl_nand(pointer, operand, answer) \
    __builtin_dtl_update(pointer, operand, answer, ~(__dtl_old & __dtl_operand))
#define __builtin_dtl_swap_if(pointer, expected, desired, otherwise, answer) ({ \
    __auto_type __dtl_place = (pointer); __auto_type __dtl_expected = (expected); \
    __auto_type __dtl_desired = (desired); _Bool __dtl_swapped = 0; \
    __auto_type __dtl_old = (__builtin_dtl_barrier(), *__dtl_place); \
    if (__builtin_dtl_hidden(__dtl_old == *__dtl_expected)) *__dtl_place = __dtl_desired, __dtl_swapped = 1; \
    else otherwise; \
    __dtl_##answer; })
#define __builtin_dtl_copy_of(pointer, value) (&(__typeof__(*(pointer))){value})
#define __sync_synchronize() __builtin_dtl_barrier()
#define __sync_lock_release(pointer) ((void)(*(pointer) = 0))
#define __sync_lock_test_and_set(pointer, value) __atomic_exchange_n(pointer, value, 0)
#define __sync_bool_compare_and_swap(pointer, expected, desired) \
    __builtin_dtl_swap_if(pointer, __builtin_dtl_copy_of(pointer, expected), desired, , swapped)
#define __sync_val_compare_and_swap(pointer, expected, desired) \
    __builtin_dtl_swap_if(pointer, __builtin_dtl_copy_of(pointer, expected), desired, , old)
#define __atomic_thread_fence(order) __builtin_dtl_barrier()
#define __atomic_signal_fence(order) __builtin_dtl_barrier()
#define __atomic_always_lock_free(size, pointer) ((size) <= 8)
#define __atomic_is_lock_free(size, pointer) __builtin_dtl_hidden((size) <= 8)
#define __atomic_load_n(pointer, order) (__builtin_dtl_barrier(), *(pointer))
#define __atomic_load(pointer, result, order) ((void)(*(result) = __atomic_load_n(pointer, order)))
#define __atomic_store_n(pointer, value, order) ((void)(*(pointer) = (value)))
#define __atomic_store(pointer, value, order) ((void)(*(pointer) = *(value)))
#define __atomic_exchange_n(pointer, value, order) __builtin_dtl_update(pointer, value, old, __dtl_operand)
#define __atomic_exchange(pointer, value, result, order) ((void)(*(result) = __atomic_exchange_n(pointer, *(value), 0)))
#define __atomic_compare_exchange_n(pointer, expected, desired, ...) \
    __builtin_dtl_swap_if(pointer, expected, desired, *__dtl_expected = __dtl_old, swapped)
#define __atomic_compare_exchange(pointer, expected, desired, ...) __atomic_compare_exchange_n(pointer, expected, *(desired))
#define __atomic_test_and_set(pointer, order) ((_Bool)__atomic_exchange_n((char *)(pointer), 1, 0))
#define __atomic_clear(pointer, order) ((void)(*(char *)(pointer) = 0))
#define __c11_atomic_init(pointer, value) __atomic_store_n(pointer, value, 0)
#define __c11_atomic_load __atomic_load_n
#define __c11_atomic_store __atomic_store_n
#define __c11_atomic_exchange __atomic_exchange_n
#define __c11_atomic_compare_exchange_strong __atomic_compare_exchange_n
#define __c11_atomic_compare_exchange_weak __atomic_compare_exchange_n
#define __c11_atomic_thread_fence __atomic_thread_fence
#define __c11_atomic_signal_fence __atomic_signal_fence
#define __atomic_fetch_add(pointer, value, ...) __builtin_dtl_modify(pointer, +, value, old)
#define __atomic_add_fetch(pointer, value, ...) __builtin_dtl_modify(pointer, +, value, new)
#define __sync_fetch_and_add __atomic_fetch_add
#define __sync_add_and_fetch __atomic_add_fetch
#define __c11_atomic_fetch_add __atomic_fetch_add
#define __atomic_fetch_sub(pointer, value, ...) __builtin_dtl_modify(pointer, -, value, old)
#define __atomic_sub_fetch(pointer, value, ...) __builtin_dtl_modify(pointer, -, value, new)
#define __sync_fetch_and_sub __atomic_fetch_sub
#define __sync_sub_and_fetch __atomic_sub_fetch
#define __c11_atomic_fetch_sub __atomic_fetch_sub
#define __atomic_fetch_and(pointer, value, ...) __builtin_dtl_modify(pointer, &, value, old)
#define __atomic_and_fetch(pointer, value, ...) __builtin_dtl_modify(pointer, &, value, new)
#define __sync_fetch_and_and __atomic_fetch_and
#define __sync_and_and_fetch __atomic_and_fetch
#define __c11_atomic_fetch_and __atomic_fetch_and
#define __atomic_fetch_or(pointer, value, ...) __builtin_dtl_modify(pointer, |, value, old)
#define __atomic_or_fetch(pointer, value, ...) __builtin_dtl_modify(pointer, |, value, new)
#define __sync_fetch_and_or __atomic_fetch_or
#define __sync_or_and_fetch __atomic_or_fetch
#define __c11_atomic_fetch_or __atomic_fetch_or
#define __atomic_fetch_xor(pointer, value, ...) __builtin_dtl_modify(pointer, ^, value, old)
#define __atomic_xor_fetch(pointer, value, ...) __builtin_dtl_modify(pointer, ^, value, new)
#define __sync_fetch_and_xor __atomic_fetch_xor
#define __sync_xor_and_fetch __atomic_xor_fetch
#define __c11_atomic_fetch_xor __atomic_fetch_xor
#define __atomic_fetch_nand(pointer, value, ...) __builtin_dtl_nand(pointer, value, old)
#define __atomic_nand_fetch(pointer, value, ...) __builtin_dtl_nand(pointer, value, new)
#define __sync_fetch_and_nand __atomic_fetch_nand
#define __sync_nand_and_fetch __atomic_nand_fetch

/* C23's integers of any width, and the builtins behind <stdbit.h>. The functions are in the model bits.c. */
#define _BitInt(width) int __attribute__((dtl_exact_width(width)))
#define __builtin_dtl_inverse(x) ((__typeof__(x))~(x))
#define __builtin_stdc_bit_width(x) __builtin_dtl_bit_length(x)
#define __builtin_stdc_bit_floor(x) ((__typeof__(x))__builtin_dtl_bit_floor(x))
#define __builtin_stdc_bit_ceil(x) ((__typeof__(x))__builtin_dtl_bit_ceil(x))
#define __builtin_stdc_count_ones(x) ((unsigned)__builtin_popcountll(x))
#define __builtin_stdc_count_zeros(x) (__builtin_dtl_width(x) - __builtin_popcountll(x))
#define __builtin_stdc_has_single_bit(x) ((_Bool)__builtin_dtl_hidden(__builtin_popcountll(x) == 1))
#define __builtin_stdc_leading_zeros(x) (__builtin_dtl_width(x) - __builtin_dtl_bit_length(x))
#define __builtin_stdc_leading_ones(x) __builtin_stdc_leading_zeros(__builtin_dtl_inverse(x))
#define __builtin_stdc_trailing_zeros(x) __builtin_dtl_low_zeros(x, __builtin_dtl_width(x))
#define __builtin_stdc_trailing_ones(x) __builtin_stdc_trailing_zeros(__builtin_dtl_inverse(x))
#define __builtin_dtl_first(kind, x) __builtin_dtl_position(__builtin_stdc_##kind(x), __builtin_dtl_width(x))
#define __builtin_stdc_first_leading_one(x) __builtin_dtl_first(leading_zeros, x)
#define __builtin_stdc_first_leading_zero(x) __builtin_dtl_first(leading_ones, x)
#define __builtin_stdc_first_trailing_one(x) __builtin_dtl_first(trailing_zeros, x)
#define __builtin_stdc_first_trailing_zero(x) __builtin_dtl_first(trailing_ones, x)
#define __builtin_stdc_rotate_left(x, count) ((__typeof__(x))__builtin_dtl_rotate(x, __builtin_dtl_width(x), count, 0))
#define __builtin_stdc_rotate_right(x, count) ((__typeof__(x))__builtin_dtl_rotate(x, __builtin_dtl_width(x), count, 1))
#define __builtin_clzg(x, ...) __builtin_dtl_count_or(__builtin_stdc_leading_zeros(x), __builtin_dtl_width(x), __VA_ARGS__ + 0)
#define __builtin_ctzg(x, ...) __builtin_dtl_count_or(__builtin_stdc_trailing_zeros(x), __builtin_dtl_width(x), __VA_ARGS__ + 0)
#define __builtin_clrsbg(x) (__builtin_clrsbll(x) - (int)(64 - __builtin_dtl_width(x)))
#define __builtin_ffsg(x) __builtin_ffsll(x)
#define __builtin_parityg(x) __builtin_parityll(x)
#define __builtin_popcountg(x) __builtin_popcountll(x)
