/* ALL REACHABLE, and correct: C and POSIX allow each of these answers. */
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int log_twice(void)
{
    printf("first\n");
    if (fputs("second\n", stderr) == EOF)
        return -1;
    if (printf("third\n") < 0)
        return -2;
    if (fflush(stdout) != 0 && errno == ENOSPC)
        return -3;
    return 0;
}

int is_at_end(DIR *folder)
{
    errno = 0;
    if (readdir(folder))
        return 0;
    if (errno == 0)
        return 1;
    return -1;
}

int aligned_block(void)
{
    void *block;
    if (posix_memalign(&block, 64, 8) != 0)
        return -1;
    free(block);
    return 0;
}

int odd_process(void)
{
    if (getuid() > 100000)
        return 1;
    if (clock() == (clock_t)-1)
        return 2;
    return 0;
}

int stored_time_is_late(void)
{
    time_t now;
    time(&now);
    if (now > 2000000000)
        return 2;
    return 0;
}

int sum_of_two(FILE *file)
{
    short first, second;
    int length;
    if (fscanf(file, "%hd,%hd%n", &first, &second, &length) != 2)
        return -1;
    if (length == 3)
        return first + second;
    return 0;
}

int thread_gave_up(pthread_t thread)
{
    void *result;
    if (pthread_join(thread, &result) != 0)
        return -1;
    if (result == NULL)
        return 2;
    return 0;
}

int errno_after_success(int descriptor)
{
    errno = 0;
    if (close(descriptor) == 0 && errno != 0)
        return 2;
    return 0;
}
