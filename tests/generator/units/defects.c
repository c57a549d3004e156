/* Each marked line has one defect, of the kind that its comment gives, and no other line has any. */
#include <assert.h>
#include <stdlib.h>

struct packet {
    unsigned char body[4];
    int checksum;
};

static const int rates[] = { 1, 2, 4 };

int share(int total, int parts)
{
    if (total < 0 || parts < 0 || parts > 9)
        return -1;
    return total / (parts - 7); /* division-by-zero */
}

int calls_share(int parts) { return parts > 3 ? share(100, parts) : 0; }

int grow(int n)
{
    if (n < 0 || n > 2147484)
        return -1;
    return n * 1000; /* signed-overflow */
}

unsigned bit(int position)
{
    if (position < 0 || position > 32)
        return 0;
    return 1u << position; /* bad-shift */
}

int rate(unsigned step)
{
    if (step > 3)
        return 0;
    return rates[step]; /* out-of-bounds */
}

void store(struct packet *packet, unsigned position)
{
    if (position <= 4)
        packet->body[position] = 1; /* out-of-bounds */
}

int lookup(int key)
{
    const int *found = key == 77 ? NULL : rates;
    return *found; /* null-dereference */
}

int late(int mode)
{
    int *cell = calloc(1, sizeof *cell), value;
    if (!cell)
        return 0;
    if (mode == 5)
        free(cell);
    value = *cell; /* use-after-free */
    if (mode != 5)
        free(cell);
    return value;
}

void twice(int mode)
{
    char *block = malloc(4);
    if (mode == 6)
        free(block);
    free(block); /* double-free */
}

int unset(int mode)
{
    int value;
    if (mode != 8)
        value = 1;
    return value ? 3 : 4; /* uninitialised-read */
}

int even(unsigned char n)
{
    int doubled = n > 100 ? 0 : n * 2;
    assert(doubled != 18); /* failed-assert */
    return doubled;
}

int settle(unsigned char level)
{
    int rest = level;
    while (rest > 200) rest -= rest != 222; /* endless-loop */
    return rest;
}
