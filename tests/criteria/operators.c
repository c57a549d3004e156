/* Every kind of fault, in the places where an edit of the text is easiest to get wrong. */
#define LIMIT 1 + 2
#define MASK 0x0F
#define LARGER(x, y) ((x) > (y) ? (x) : (y))
enum { LOW = 2, HIGH = 5 };
static int scale(int x, int by) { return x * by; }
int logic(int a, int b) { return a > 0 && b > 0 && a != b || !(a < -1 || b) && !a; }
int bits(int a, int b) { return (unsigned)a & b & MASK | a ^ b | (unsigned)b << 2 >> 1; }
int sums(int a, int b) { int *p = &b; return a+-b + a**p - 10 / (b | 1) + a % 4 - 0; }
int steps(int a, int b) { int n = 0; for (int i = 0; i < 3; i++) { n += a; if (b) --n; else n ^= 6; } return n; }
int macros(int a, int b) { return LARGER(a + 1, b) + LIMIT * b + (a >= LOW ? HIGH : -1) + scale(a, 3); }
int memory(int a, int b) { int v[4] = {1, 2, 3, 4}, *p = v + 1; *p++ = a; p[1] = 7; v[0] = b > a ? b : 0; return v[0] + v[1] * *p + v[3]; }
int floats(int a, int b) { double x = a * 0.5 - b; _Bool is_low = 0; if (3 <= a) is_low = 1; return (x < 1.0) + is_low * (int)(x / 0.25); }
