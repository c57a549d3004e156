/* Runs each input in a process of its own. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
enum { RETURNED = 77 };
static void *allocate(size_t n) { return calloc(1, n); }
static void *resize(void *p, size_t n) { return realloc(p, n); }
void pk_free(void *p) { free(p); }
void pk_abort(void) { _exit(1); }
void __asan_on_error(void) { _exit(1); }
void __gcov_dump(void);
size_t pk_c_strnlen(const char *s, size_t n) { return strnlen(s, n); }

/* replay ENTRY < length-prefixed inputs; prints 1 for each that returned normally, else 0. */
int main(int argc, char **argv) {
  static byte data[1 << 20];
  uint32_t n;
  long slow_us = 0; /* CPU spent on runs of more than 20 ms */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  while (fread(&n, 4, 1, stdin) == 1 && n <= sizeof data && fread(data, 1, n, stdin) == n) {
    int status = 0;
    struct rusage use = {0};
    if (!fork()) {
      long us = slow_us < 2000000 ? 999999 : slow_us < 3000000 ? 50000 : 5000;
      setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, us}}, 0);
      input = data, input_left = n;
      pk_entries[atoi(argv[1])]();
#ifdef COVERAGE
      setitimer(ITIMER_PROF, &(struct itimerval){0}, 0);
      __gcov_dump();
#endif
      _exit(RETURNED);
    }
    wait3(&status, 0, &use);
    timeradd(&use.ru_utime, &use.ru_stime, &use.ru_utime);
    long spent = use.ru_utime.tv_sec * 1000000 + use.ru_utime.tv_usec;
    if (spent > 20000) slow_us += spent;
    putchar(WIFEXITED(status) && WEXITSTATUS(status) == RETURNED ? '1' : '0');
  }
  fflush(stdout);
  _exit(0);
}
