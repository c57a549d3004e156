/* The objects of a .ktest file, joined in order, are the native byte stream. So that n pointer
   fields do not cost 2^n states before the call starts, each holds a tag, and the choice is made
   when the unit loads it (see rewrite_ir): lazy initialisation, as in UTBotCpp's KLEE. */
void klee_make_symbolic(void *, size_t, const char *);
void klee_define_fixed_object(void *, size_t);
void klee_silent_exit(int) __attribute__((noreturn));
unsigned klee_is_symbolic(uintptr_t);
long klee_get_valuel(long);
enum { MAX_DEFERRED = 1024, TAG = 0x5eed1a2b };
static struct { byte choice; void *object; byte *base; size_t span; } *deferred[MAX_DEFERRED];
static unsigned long deferred_count;

static void take(void *to, size_t n) { klee_make_symbolic(to, n, "input"); }
static int exhausted(void) { return 0; }
static size_t rounded(size_t n) { /* KLEE would fix a symbolic size to one value */
  if (!klee_is_symbolic(n)) return n;
  if (n <= 256) return 256;
  if (n <= 4096) return 4096;
  return n;
}
static void *allocate(size_t n) { return calloc(1, rounded(n)); }
static void *resize(void *p, size_t n) { return realloc(p, rounded(n)); }
static void map_registers(unsigned long at, size_t n) { klee_define_fixed_object((void *)at, n); }
void pk_free(void *p) { free(p); }
void pk_abort(void) { klee_silent_exit(0); }

static int defer(void **slot, byte choice, void *object, byte *base, size_t span) {
  if (deferred_count == MAX_DEFERRED) return 0;
  __typeof__(*deferred) d = deferred[deferred_count] = malloc(sizeof *d);
  d->choice = choice, d->object = object, d->base = base, d->span = span;
  *slot = (void *)((uintptr_t)TAG << 32 | deferred_count++);
  return 1;
}
uintptr_t pk_resolve(uintptr_t p) {
  while (klee_is_symbolic(p)) {
    uintptr_t example = klee_get_valuel(p);
    if (example >> 32 != TAG) return p;
    if (p == example) p = example;
  }
  if (p >> 32 != TAG || (unsigned)p >= deferred_count) return p;
  __typeof__(*deferred) d = deferred[(unsigned)p];
  return (uintptr_t)choose(d->choice, d->object, d->base, d->span);
}
