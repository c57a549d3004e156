#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern int polynomial;
int hardware_crc(int seed);

int crc(int seed) { return hardware_crc(seed) + polynomial; }

int probe(const char *path)
{
    void *block = malloc(1);
    int result = unlink(path) + (fopen(path, "r") != NULL) + (block ? 0 : 1000);
    free(block);
    return result;
}
