/* A unit that gets in the test program's way as far as C allows. */
#define line 1
#define text 2
#define next 3

int wait(int ticks);
int crc(int seed);
int probe(const char *path);
static int alarm = 4;
static int fork(int ways) { return ways + alarm; }
inline int doubled(int x) { return 2 * x; }
int add(a, b) char a; float b; { return a + (int)b; }
int use(int use_count) { return doubled(use_count) + fork(line) + wait(text + next); }
int checked(int seed) { return crc(seed) + probe("neighbours.dtl"); }
int main(int argc, char **argv) { if (argc > 1) return argv[1][0]; }
