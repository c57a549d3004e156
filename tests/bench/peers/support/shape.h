/* A shape says how to make an object from input bytes: `pk_bytes` of them are scattered by the
   PK_BYTES operations, which come first, then the other operations patch the object. */
enum { PK_END, PK_BYTES, PK_NUL, PK_BOOL, PK_PTR, PK_ALIAS, PK_FUNC, PK_VARIANT, PK_VALIST };
struct pk_op { int pk_kind; unsigned long pk_off, pk_arg; const void *pk_to; };
struct pk_shape { unsigned long pk_size, pk_bytes; const struct pk_op *pk_ops; };
void pk_begin(void);
void pk_fill(void *, const struct pk_shape *);
void pk_global(void *, const struct pk_shape *, int);
void pk_register(unsigned long, unsigned long);
void pk_result(void *, const struct pk_shape *);
void pk_abort(void) __attribute__((noreturn));
extern void (*const pk_entries[])(void);
