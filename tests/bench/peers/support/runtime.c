/* Builds inputs from bytes, and lets one allocation fail. The same for every engine. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
typedef unsigned char byte;

/* Supplied by each engine. */
static void take(void *to, size_t n); /* `to` is a whole object */
static int exhausted(void);
static void *allocate(size_t n);
static void *resize(void *p, size_t n);
static void map_registers(unsigned long address, size_t n);
static int defer(void **slot, byte choice, void *object, byte *base, size_t span);
void pk_free(void *p);
size_t pk_c_strnlen(const char *s, size_t n);

static byte failing_allocation, variant, keep_initialised;
static unsigned allocations;

void pk_begin(void) {
  byte head[3];
  take(head, sizeof head);
  failing_allocation = head[0], variant = head[1], keep_initialised = head[2];
  allocations = 0;
}

/* What a pointer holds: NULL, a place in a sibling's buffer, or its own object. */
static void *choose(byte choice, void *object, byte *base, size_t span) {
  if ((choice & 7) == 7) return 0;
  if (!base || (choice & 7) < 5) return object;
  if (choice & 8) return base + span;
  if (choice & 16) return base + span / 2 / 8 * 8;
  return base;
}

static void fill(byte *p, const struct pk_shape *shape, int lazy, int whole) {
  const struct pk_op *op = shape->pk_ops;
  byte *base = 0;
  if (whole && op->pk_kind == PK_BYTES && op->pk_arg == shape->pk_size) {
    take(p, op++->pk_arg);
  } else if (shape->pk_bytes) {
    byte raw[shape->pk_bytes], *from = raw;
    take(raw, shape->pk_bytes);
    for (; op->pk_kind == PK_BYTES; from += op++->pk_arg) memcpy(p + op->pk_off, from, op->pk_arg);
  }
  for (; op->pk_kind != PK_END; op++) {
    byte *at = p + op->pk_off;
    void **slot = (void **)at;
    const struct pk_shape *to = op->pk_to;
    switch (op->pk_kind) {
    case PK_NUL: *at = 0; break;
    case PK_BOOL: *at &= 1; break;
    case PK_FUNC:
      if (!lazy || !defer(slot, *at, (void *)to, 0, 0)) *slot = choose(*at, (void *)to, 0, 0);
      break;
    case PK_PTR: case PK_ALIAS: {
      byte *object = allocate(to->pk_size);
      fill(object, to, 1, 1);
      if (op->pk_kind == PK_PTR) base = object;
      byte *sibling = op->pk_kind == PK_ALIAS ? base : 0;
      if (!lazy || !defer(slot, *at, object, sibling, op->pk_arg))
        *slot = choose(*at, object, sibling, op->pk_arg);
      break;
    }
    case PK_VARIANT: /* pk_arg: number of alternatives << 8 | this one */
      if (variant % (op->pk_arg >> 8) == (op->pk_arg & 255)) fill(at, to, lazy, 0);
      break;
    case PK_VALIST: { /* x86-64: registers used up, so all arguments come from `area` */
      byte *area = allocate(to->pk_size);
      fill(area, to, 1, 1);
      ((unsigned *)at)[0] = 48, ((unsigned *)at)[1] = 176, slot[1] = area;
    }
    }
  }
}

void pk_fill(void *p, const struct pk_shape *shape) { fill(p, shape, 0, 0); }

void pk_global(void *p, const struct pk_shape *shape, int initialised) {
  if (!initialised || !(keep_initialised & 1)) fill(p, shape, 1, 0);
}

void pk_result(void *p, const struct pk_shape *shape) {
  if (exhausted()) memset(p, 0, shape->pk_size);
  else fill(p, shape, 0, 0);
}

void pk_register(unsigned long address, unsigned long n) {
  map_registers(address, n);
  take((void *)address, n);
}

static int refused(size_t n) {
  if (n <= 1 << 20 && (++allocations > 16 || failing_allocation != allocations)) return 0;
  errno = ENOMEM;
  return 1;
}
static size_t product(size_t n, size_t m) { return (n | m) >> 31 ? SIZE_MAX : n * m; }
void *pk_malloc(size_t n) { return refused(n) ? 0 : allocate(n); }
void *pk_calloc(size_t n, size_t m) { return pk_malloc(product(n, m)); }
void *pk_realloc(void *p, size_t n) { return refused(n) ? 0 : p ? resize(p, n) : allocate(n); }
void *pk_reallocarray(void *p, size_t n, size_t m) { return pk_realloc(p, product(n, m)); }
char *pk_strndup(const char *s, size_t n) {
  n = pk_c_strnlen(s, n);
  char *copy = pk_malloc(n + 1);
  return copy ? memcpy(copy, s, n) : 0;
}
char *pk_strdup(const char *s) { return pk_strndup(s, SIZE_MAX); }
