#include <stddef.h>

extern int polynomial;
int hardware_crc(int seed);
void *malloc(size_t size);
char *getenv(const char *name);
static int has_path(void) { return getenv("PATH") != NULL; }
int is_in_shell(void) { return has_path(); }
