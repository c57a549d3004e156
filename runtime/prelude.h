/* What the tests use of the runtime. It needs no system header, so that the unit sees only its own. */

#if defined __linux__ || defined __x86_64__ || defined __i386__
#define DTL_PLAIN __attribute__((__no_sanitize__("address", "undefined"), __no_profile_instrument_function__))
#else
#define DTL_PLAIN
#endif
#define DTL_STUB DTL_PLAIN __attribute__((__used__))

/* An AVR has little RAM, so the text of messages stays in flash. The top bit of a pointer says so. The linker puts
   this section before the unit's own constants. */
#ifdef __AVR__
#define DTL_FLASH __attribute__((__section__(".progmem.gcc_dtl")))
#define DTL_IN_FLASH(array) ((const char *)((dtl_size)(array) + 0x8000))
#define DTL_TEXT(literal) __extension__({ static const char dtl_text[] DTL_FLASH = literal; DTL_IN_FLASH(dtl_text); })
#else
#define DTL_FLASH
#define DTL_IN_FLASH(array) array
#define DTL_TEXT(literal) literal
#endif

/* A test is one function, written as a switch. A call under test, a stub's answer and a check of a stub's arguments are
   numbered parts that the normal flow skips. The runtime runs a part by calling the function again with its number. */
#define DTL_TEST(name) DTL_PLAIN static void name(int dtl_part)
#define DTL_BEGIN switch (dtl_part) { default:;
#define DTL_END }
#define DTL_PART(part, ...) if (0) { case part: { __VA_ARGS__; } return; }
#define DTL_CALL(part, ending, ...) dtl_call(part, ending); DTL_PART(part, __VA_ARGS__)
#define DTL_ANSWER(part, stub, times, reply, ...) \
    dtl_answer((dtl_code)(stub), times, reply, part); DTL_PART(part, __VA_ARGS__)
#define DTL_EXPECT(part, stub, name, times, ...) \
    dtl_expect((dtl_code)(stub), name, times, part); DTL_PART(part, __VA_ARGS__)
/* Starts an answer that has `$is`. The runtime first asks whether it fits the call. */
#define DTL_GUARD(condition) if (dtl_is_asking) { dtl_fits = !!(condition); return; }
#define DTL_STRING(literal) dtl_duplicate(DTL_TEXT(literal), sizeof literal)
#define DTL_EACH(depth, first, end) for (dtl_index[depth] = first; dtl_index[depth] < end; dtl_index[depth]++)

typedef __SIZE_TYPE__ dtl_size;
typedef __UINT64_TYPE__ dtl_bits;
typedef void (*dtl_code)(void);

enum dtl_ending { DTL_RETURNS, DTL_EXITS, DTL_ABORTS, DTL_STOPS, DTL_CRASHES, DTL_ANY_ENDING };
enum dtl_style { DTL_SIGNED, DTL_UNSIGNED, DTL_HEX, DTL_BOOL, DTL_CHAR };
enum dtl_precision { DTL_FLOAT, DTL_DOUBLE, DTL_LONG_DOUBLE };
enum dtl_reply { DTL_RETURN, DTL_PASS_ON, DTL_STOP };
enum dtl_nature {
    DTL_IS_FAKE = 0, DTL_IS_REAL = 1, DTL_NEVER_RETURNS = 2, DTL_ENDS_PROCESS = 4, DTL_IS_EXIT = 8, DTL_IS_ABORT = 16
};

struct dtl_test {
    const char *section, *title, *tags;
    long line;
    char is_pending;
    /* NULL for a pending row that has nothing to check. */
    void (*run)(int part);
};
struct dtl_constant { const char *name; dtl_bits value; };
struct dtl_range { dtl_size address, size; };

/* The tests define these. Each list ends with zeros. */
extern const char dtl_table[];
extern const struct dtl_test dtl_tests[];
extern const struct dtl_range dtl_maps[];
extern const dtl_code dtl_stubs[];
/* The counters of the loops over repeated elements, outermost first. */
extern dtl_size dtl_index[];

extern enum dtl_ending dtl_ending;
extern int dtl_status;
void dtl_step(long line, const char *title);
void dtl_call(int part, enum dtl_ending wanted);
void dtl_pause(long calls_made);
void dtl_resume(void);
void dtl_check_status(int expected, const char *words);

void *dtl_new(dtl_size size);
void *dtl_new_aligned(dtl_size size, dtl_size alignment);
void *dtl_duplicate(const char *bytes, dtl_size size);
void *dtl_writable(const volatile void *address);
void dtl_copy(const volatile void *to, const volatile void *from, dtl_size size);
void dtl_zero(const volatile void *address, dtl_size size);
void dtl_set_bits(const volatile void *address, int shift, int width, dtl_bits value);
dtl_bits dtl_get_bits(const volatile void *address, int shift, int width, int is_signed);

/* A subject is NULL for the result. `words` is how the table spells the value, or NULL for a literal. */
void dtl_check_integer(const char *subject, dtl_bits actual, dtl_bits expected, enum dtl_style, const char *words);
void dtl_check_enum(const char *subject, dtl_bits actual, dtl_bits expected, const struct dtl_constant *constants);
void dtl_check_integers(const char *subject, const volatile void *actual, const void *expected, dtl_size count,
                        int size, enum dtl_style);
void dtl_check_float(const char *subject, long double actual, long double expected, enum dtl_precision);
void dtl_check_near(const char *subject, long double actual, long double expected, long double tolerance,
                    enum dtl_precision);
void dtl_check_pointer(const char *subject, const volatile void *actual, const volatile void *expected,
                       const char *words);
int dtl_check_not_null(const char *subject, const volatile void *actual);
void dtl_check_text(const char *subject, const volatile void *actual, dtl_size room, const char *expected,
                    dtl_size length);
void dtl_check_output(int descriptor, const char *expected, dtl_size length);
void dtl_check_condition(long line, const char *words, int holds);
void dtl_fail_integer(const char *subject, const char *words, dtl_bits actual, enum dtl_style);
void dtl_fail_float(const char *subject, const char *words, long double actual, enum dtl_precision);
void dtl_fail_pointer(const char *subject, const char *words, const volatile void *actual);

/* The call of a stub that is being answered or checked. */
extern void **dtl_arguments, *dtl_reply;
extern __builtin_va_list dtl_rest;
void dtl_answer(dtl_code stub, dtl_bits times, enum dtl_reply, int part);
void dtl_expect(dtl_code stub, const char *name, dtl_bits times, int part);
extern int dtl_is_asking, dtl_fits;
void dtl_guard_last_answer(void);
void dtl_call_back(int is_calling);
void dtl_join_last_calls(void);
void dtl_expect_no_others(void);
int dtl_called(dtl_code stub, const char *name, int nature, void **arguments, void *reply, __builtin_va_list *rest);
void *dtl_pointer_argument(int position);
void *dtl_follow(void *base, dtl_size offset);
void *dtl_target(void *base, dtl_size offset, dtl_size size, int argument);
int dtl_is_console(const void *stream);

/* The arguments for `...`. A call site has a digit of `enum dtl_kind` for each, and its last named argument if that is
   a string literal or a constant. */
enum dtl_kind {
    DTL_AS_INT, DTL_AS_UNSIGNED, DTL_AS_INT32, DTL_AS_UINT32, DTL_AS_WORD, DTL_AS_DOUBLE, DTL_AS_LONG_DOUBLE,
    DTL_AS_OTHER, DTL_NOT_PASSED
};
struct dtl_site { const char *text; int has_number; dtl_bits number; const char *kinds; };
extern struct dtl_extra { dtl_bits word; long double real; } dtl_taken;
void dtl_begin_extras(const struct dtl_site *sites, const char *text, dtl_bits number);
int dtl_take_extra(int position, enum dtl_kind wanted, const char *subject, const char *words);

/* Room for the arguments of a variadic call that a stub passes on. */
struct dtl_spill { unsigned long words[16]; double reals[8]; };
void dtl_spill(struct dtl_spill *spill, __builtin_va_list *rest);
#define DTL_FOUR(list, at) list[at], list[at + 1], list[at + 2], list[at + 3]
#define DTL_SPILLED(spill) DTL_FOUR(spill.words, 0), DTL_FOUR(spill.words, 4), DTL_FOUR(spill.words, 8), \
    DTL_FOUR(spill.words, 12), DTL_FOUR(spill.reals, 0), DTL_FOUR(spill.reals, 4)

/* Under `check`, and for `$freed` and `$malloc`, the unit's allocators are these. */
void dtl_watch_heap(int checks_overruns);
void dtl_check_leaks(int is_checked);
void dtl_hand_over(const volatile void *pointer, int may_keep, dtl_size size);
void *dtl_heap_malloc(dtl_size), *dtl_heap_calloc(dtl_size, dtl_size), *dtl_heap_realloc(void *, dtl_size);
void *dtl_heap_reallocarray(void *, dtl_size, dtl_size), dtl_heap_free(void *);
void *dtl_heap_memalign(dtl_size, dtl_size), *dtl_heap_aligned_alloc(dtl_size, dtl_size);
char *dtl_heap_strdup(const char *), *dtl_heap_strndup(const char *, dtl_size);
__WCHAR_TYPE__ *dtl_heap_wcsdup(const __WCHAR_TYPE__ *);
int dtl_heap_posix_memalign(void **, dtl_size, dtl_size);
int dtl_heap_asprintf(char **, const char *, ...), dtl_heap_vasprintf(char **, const char *, __builtin_va_list);
_Bool __dtl_freed(const volatile void *pointer);
__UINT32_TYPE__ __dtl_crc32(const volatile void *bytes, dtl_size count);

void dtl_use_locale(const char *name);
dtl_code dtl_library(const char *symbol);
int dtl_is_outsider(const void *caller);

/* A function that the program defines comes to its stub by a breakpoint, or in a rewritten copy by asking. */
void dtl_intercept(dtl_code function, dtl_code stub), dtl_divert(dtl_code function, dtl_code stub);
dtl_code dtl_let_through(dtl_code function);

/* A place is watched through the hooks of a rewritten copy, or else by traps. */
void dtl_watch(const volatile void *address, int size, int is_volatile);
void dtl_trap(const volatile void *address, int size, int is_volatile);
void dtl_queue_read(const volatile void *address, int size, dtl_bits value, dtl_bits times);
void *dtl_written(const volatile void *address, int size, dtl_size *count);
void *dtl_check_writes(const char *subject, const volatile void *address, int size, dtl_size count, const char *words);
