/* Each fact prints its line and its value, so that a difference between two runs names its place. */
#include <stdio.h>

#ifdef FACTS_IN_MEMORY
/* For a target that cannot print: a hash of the facts of each line. */
unsigned short facts[128];
static void note_bytes(int line, const void *start, unsigned long size)
{
    for (unsigned long i = 0; i < size; i++)
        facts[line] = (facts[line] + 1u) * 31u + ((const unsigned char *)start)[i];
}
static void note_integer(int line, long long value) { note_bytes(line, &value, sizeof value); }
static void note_float(int line, double value) { value == value ? note_bytes(line, &value, sizeof value) : note_integer(line, 0); }
static void note_text(int line, const char *text) { do note_bytes(line, text, 1); while (*text++); }
#define I(...) note_integer(__LINE__, (long long)(__VA_ARGS__))
#define F(x) note_float(__LINE__, (x))
#define S(x) note_text(__LINE__, (x))
#define print_bytes note_bytes
#else
#define I(...) printf("%d: %lld\n", __LINE__, (long long)(__VA_ARGS__))
#define F(x) printf("%d: %.17g\n", __LINE__, (double)(x))
#define S(x) printf("%d: %s\n", __LINE__, (x))
static inline void print_bytes(int line, const void *start, unsigned long size)
{
    printf("%d:", line);
    for (unsigned long i = 0; i < size; i++)
        printf(" %02x", ((const unsigned char *)start)[i]);
    printf("\n");
}
#endif

#define TYPE(x) S(_Generic((x), _Bool: "bool", char: "char", signed char: "signed char", unsigned char: "unsigned char", \
    short: "short", unsigned short: "unsigned short", int: "int", unsigned: "unsigned", long: "long", \
    unsigned long: "unsigned long", long long: "long long", unsigned long long: "unsigned long long", float: "float", \
    double: "double", long double: "long double", char *: "char *", const char *: "const char *", void *: "void *", \
    const void *: "const void *", int *: "int *", default: "other"))
#define BYTES(x) print_bytes(__LINE__, &(x), sizeof(x))
