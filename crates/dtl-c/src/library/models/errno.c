/* errno, which <errno.h> reaches through a function. */

int errno = 0;

int *__errno_location(void) { return &errno; }

/* newlib's name for it. */
int *__errno(void) { return &errno; }
