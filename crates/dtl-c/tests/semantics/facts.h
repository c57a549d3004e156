/* Each fact prints its line and its value, so that a difference between two runs names its place. */
#include <stdio.h>

#define I(...) printf("%d: %lld\n", __LINE__, (long long)(__VA_ARGS__))
#define F(x) printf("%d: %.17g\n", __LINE__, (double)(x))
#define S(x) printf("%d: %s\n", __LINE__, (x))
#define TYPE(x) S(_Generic((x), _Bool: "bool", char: "char", signed char: "signed char", unsigned char: "unsigned char", \
    short: "short", unsigned short: "unsigned short", int: "int", unsigned: "unsigned", long: "long", \
    unsigned long: "unsigned long", long long: "long long", unsigned long long: "unsigned long long", float: "float", \
    double: "double", long double: "long double", char *: "char *", const char *: "const char *", void *: "void *", \
    const void *: "const void *", int *: "int *", default: "other"))
#define BYTES(x) print_bytes(__LINE__, &(x), sizeof(x))

static inline void print_bytes(int line, const void *start, unsigned long size)
{
    printf("%d:", line);
    for (unsigned long i = 0; i < size; i++)
        printf(" %02x", ((const unsigned char *)start)[i]);
    printf("\n");
}
