#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct box { int *content; };

int fine(void) { return 1; }
int read_at(volatile int *p) { return *p; }
int divide(int a, int b) { return a / b; }
void hang(void) { for (volatile unsigned turns = 0;; turns++) {} }
int recurse(volatile int depth) { return depth < 0 ? 0 : recurse(depth + 1) + depth; }
void flood(void) { static char block[1 << 20]; for (;;) fwrite(block, 1, sizeof block, stdout); }
int close_all(void) { for (int fd = 0; fd < 100; fd++) close(fd); return 7; }
int split(void) { if (fork() == 0 && fork() == 0) for (;;) pause(); return 1; }
void die(void) { raise(SIGKILL); }
int positive(int x) { assert(x > 0); return x; }
void empty(struct box *box) { box->content = NULL; }
