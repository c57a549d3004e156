/* Declarations that are easy to get wrong: clashing names, const typedefs, old-style definitions. */
typedef struct { int a; } thing;
typedef const struct cfg { int n; } cfg_t;
typedef const struct { int n; } plain_t;
typedef const int fixed_t;
int count;
int index_of(int index, int count, thing thing) { return index + count + thing.a; }
int mat(int m[2][3]) { return m[1][2]; }
int conf(cfg_t *c) { return c->n; }
int plain_conf(plain_t *c, fixed_t *n) { return c->n + *n; }
int old(a, b) char a; float b; { return a + b; }
__extension__ typedef __int128 wide;
wide big(wide x) { return x; }
int (*pick(int k))(int, int, thing) { return k ? index_of : 0; }
struct ops { int (*fn[2])(void); } ops;
int run(void) { return ops.fn[0]() + 2 * ops.fn[1](); }
int call(int (**p)(void)) { return (*p)(); }
union u { int i; float f; char c[4]; };
union u un(union u x) { return x; }
int unit(int given, int then, int only) { return given + then + only; }
int main(int argc, char *argv[]) { return argv[argc - 1][0]; }
