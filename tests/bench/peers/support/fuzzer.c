/* The fuzzer survives bad inputs in-process. ASan's checks are redirected to pk_abort, which
   leaves *before* the bad access; the unit's globals and heap are then reset. The edges of such
   a run are moved to a second set of counters: they still guide the search, but cannot hide an
   input that reaches the same edges and returns. Whatever still kills the process is followed
   by a restart on the same corpus. */
#include <signal.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
enum { MAX_STEPS = 100000, MAX_STACK = 1 << 20, MAX_LIVE = 4096, CRASH_EDGES = 8192 };
extern byte __start___sancov_cntrs[], __stop___sancov_cntrs[];
extern byte __start_pk_data[], __stop_pk_data[], __start_pk_bss[], __stop_pk_bss[];
__attribute__((section("__libfuzzer_extra_counters"), used)) byte pk_crash_edges[CRASH_EDGES];
static void *escape[5], *live[MAX_LIVE];
static byte *stack_base, *data_copy, *bss_copy;
static int entry, steps, running, live_count;

void pk_abort(void) {
  byte *frame = __builtin_frame_address(0);
  __asan_unpoison_memory_region(frame, stack_base - frame);
  __builtin_longjmp(escape, 1);
}
void pk_step(void) {
  if (++steps > MAX_STEPS || stack_base - (byte *)__builtin_frame_address(0) > MAX_STACK)
    pk_abort();
}
static void on_signal(int number) {
  if (!running) _Exit(1);
  pk_abort();
}

static void *allocate(size_t n) {
  if (live_count == MAX_LIVE) pk_abort();
  steps += n / 64;
  return live[live_count++] = calloc(1, n);
}
static void **find_live(void *p) {
  for (int i = live_count; i--;)
    if (live[i] == p) return &live[i];
  pk_abort();
}
static void *resize(void *p, size_t n) { void **at = find_live(p); return *at = realloc(p, n); }
void pk_free(void *p) {
  if (!p) return;
  void **at = find_live(p);
  *at = live[--live_count];
  free(p);
}

static void check(const void *p, size_t n) {
  uintptr_t at = (uintptr_t)p;
  if (n && (n > 1 << 24 || at >> 47 || (at >> 32 && at < 0x10007fff8000) ||
            (!(at >> 32) && at + n >= 0x7fff8000) || __asan_region_is_poisoned((void *)p, n)))
    pk_abort();
}
void *pk_f_memset(void *p, int c, size_t n) { check(p, n); return memset(p, c, n); }
void *pk_f_memmove(void *p, const void *q, size_t n) {
  check(p, n), check(q, n);
  return memmove(p, q, n);
}
void *pk_f_memcpy(byte *p, const byte *q, size_t n) {
  if (p != q && p < q + n && q < p + n) pk_abort();
  return pk_f_memmove(p, q, n);
}
#define COMPARE(name, parameters, checks, ...)                            \
  int pk_c_##name parameters;                                             \
  int pk_f_##name parameters {                                            \
    checks;                                                               \
    int r = pk_c_##name(__VA_ARGS__);                                     \
    __sanitizer_weak_hook_##name(__builtin_return_address(0), __VA_ARGS__, r); \
    return r;                                                             \
  }
COMPARE(memcmp, (const void *a, const void *b, size_t n), (check(a, n), check(b, n)), a, b, n)
COMPARE(strcmp, (const char *a, const char *b), , a, b)
COMPARE(strcasecmp, (const char *a, const char *b), , a, b)
COMPARE(strncmp, (const char *a, const char *b, size_t n), , a, b, n)
COMPARE(strncasecmp, (const char *a, const char *b, size_t n), , a, b, n)

static void copy_unchecked(void *to, const void *from, size_t n) {
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(n) : : "memory");
}
static byte *snapshot(byte *start, byte *stop) {
  byte *copy = malloc(stop - start);
  copy_unchecked(copy, start, stop - start);
  return copy;
}
int LLVMFuzzerInitialize(int *argc, char ***argv) {
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
  int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
  for (int i = 0; i < 5; i++) sigaction(fatal[i], &action, 0);
  entry = atoi(getenv("PK_ENTRY"));
  data_copy = snapshot(__start_pk_data, __stop_pk_data);
  bss_copy = snapshot(__start_pk_bss, __stop_pk_bss);
  return 0;
}
int LLVMFuzzerTestOneInput(const byte *data, size_t size) {
  if (!size) return 0;
  input = data, input_left = size, steps = errno = 0, running = 1;
  stack_base = __builtin_frame_address(0);
  if (!__builtin_setjmp(escape)) {
    pk_entries[entry]();
  } else {
    byte *edges = __start___sancov_cntrs;
    for (long i = 0; edges + i < __stop___sancov_cntrs; i++)
      if (edges[i]) edges[i] = 0, pk_crash_edges[i % CRASH_EDGES] = 1;
  }
  running = 0;
  while (live_count) free(live[--live_count]);
  copy_unchecked(__start_pk_data, data_copy, __stop_pk_data - __start_pk_data);
  copy_unchecked(__start_pk_bss, bss_copy, __stop_pk_bss - __start_pk_bss);
  return 0;
}
