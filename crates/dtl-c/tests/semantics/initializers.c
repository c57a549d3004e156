#include <stddef.h>
#include "facts.h"

struct pair { short a, b; };
struct nest { struct pair pairs[2]; char name[4]; union { int whole; char part[4]; }; };
struct bits { unsigned a : 3, : 2, b : 11; int c : 16; };
struct list { int count; short items[]; };

/* Each form is checked as a static object and as an automatic one. */
#define BOTH(type, suffix, ...) do { static type s suffix = __VA_ARGS__; type a suffix = __VA_ARGS__; BYTES(s); BYTES(a); } while (0)

#ifdef __AVR__
enum { limit = 3 };
#else
static const int limit = 3;
#endif
static int derived = limit * 2, tentative, tentative;
static struct list list = {2, {7, 8}};
static struct pair *literal = &(struct pair){3, 4}, copied = (struct pair){5, 6};
static int *numbers = (int[]){1, 2, 3};
extern int later[];
int later[] = {[3] = 1};

static int counter(void) { static int calls = 10; return calls++; }

int main(void)
{
    BOTH(int, , {5});
    BOTH(int, [2], {});
    BOTH(short, [4], {1, 2});
    BOTH(short, [], {1, [4] = 2, 3, [1] = 4,});
    BOTH(char, [], {[1 ... 3] = 7, 8, [2] = 9});
    BOTH(char, [12], {1, 2, 3, 4, 5, 6, 7, 8, 9});
    BOTH(char, [2][3], {1, 2, 3, 4});
    BOTH(char, [][2], {{1}, 2, 3, {4}, 5});
    BOTH(char, [3][2], {[0 ... 1][0 ... 1] = 6, 7});
    BOTH(char, [], "ab");
    BOTH(char, [2], "ab");
    BOTH(unsigned char, [5], {"ab"});
    BOTH(char, [], ("ab"));
    BOTH(char, [][3], {"a", {"bc"}, [3] = "d"});
    BOTH(wchar_t, [], L"aé");
    BOTH(struct pair, , {.b = 1});
    BOTH(struct pair, , {b: 1, a: 2});
    BOTH(struct pair, [], {1, 2, 3, [2].b = 4, 5});
    BOTH(struct pair, [3], {[0 ... 2] = {1, 2}, [1] = {3}, [2].a = 4});
    BOTH(struct nest, , {1, 2, 3, 4, "abc", 5});
    BOTH(struct nest, , {{{1}, 2}, .part[1] = 3, 4});
    BOTH(struct nest, , {.pairs[1].b = 1, "x", .pairs[0] = {2, 3}});
    BOTH(struct nest, , {.name = "abc", .name = "d", .part = {1, 2}, .whole = 3});
    BOTH(struct nest, , {.whole = -1, .part[1] = 3});
    BOTH(struct nest, , {0});
    BOTH(struct bits, , {9, 0x7ff, -2});
    BOTH(struct bits, , {.c = 1, .a = 1});
    BOTH(float, [], {1, 2.5, -0.0});
    BOTH(_Bool, [], {2, 0, 0.5});

    struct pair p = {counter(), 2}, both[] = {p, {p.b, p.a}, 9};
    struct nest n = {p, p, .name = {p.a}};
    BYTES(both); BYTES(n); I(counter()); I(sizeof (int[]){1, 2}); I((char[]){"abc"}[1]); I(++(int){4});
    I(sizeof((struct pair){})); I((struct pair){}.b);
    I(derived); I(tentative); I(list.items[1]); I(literal->b); I(copied.a); I(numbers[2]); I(sizeof later);
    for (int i = 0; i < 2; i++) {
        int fresh[2] = {i};
        I(fresh[1]++);
    }
}
