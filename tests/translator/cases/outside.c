/* Memory that changes from outside: through a stub's arguments, and between two reads. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

struct transfer { const uint8_t *sent; uint8_t *received; int length; };
struct by_number { uint64_t buffer; unsigned length; };
struct point { int x, y; };
int spi(const struct transfer *transfer);
int spi_by_value(struct transfer transfer);
int spi_by_number(const void *transfer);
int setting(const char *key, ...);

int chip_id(int has_buffer)
{
    uint8_t id[3] = { 9, 9, 9 };
    struct transfer transfer = { 0, has_buffer ? id : 0, 3 };
    spi(&transfer);
    return id[0] << 16 | id[1] << 8 | id[2];
}

int by_value(void)
{
    uint8_t id = 0;
    struct transfer transfer = { 0, &id, 1 };
    spi_by_value(transfer);
    return id;
}

int by_number(void)
{
    uint8_t id[2] = { 0, 0 };
    struct by_number transfer = { (uintptr_t)id, 2 };
    spi_by_number(&transfer);
    return id[1];
}

int receive(char *body)
{
    struct point head = { 1, 2 };
    struct iovec parts[2] = { { &head, sizeof head }, { body, 4 } };
    struct msghdr message;
    memset(&message, 0, sizeof message);
    message.msg_iov = parts;
    message.msg_iovlen = 2;
    recvmsg(0, &message, 0);
    return head.x * 1000 + head.y * 100 + message.msg_flags + (int)message.msg_iovlen * 10;
}

long scaled(void)
{
    long first = 0;
    short second = 0;
    setting("scale", 1.5, &first, 2, &second);
    return first + second;
}

static char name[8] = "tick";
static volatile unsigned ticks;
static volatile int done;
static volatile float level;
static const char *volatile line;
static atomic_int users;
static atomic_bool locked;
struct job { int id; volatile int busy; };

unsigned elapsed(void) { unsigned start = ticks; return ticks - start; }
int tries(void) { int count = 0; for (done = 0; !done; count++) setting("idle"); return count; }
void tick(void) { ticks++; ticks |= 0x100; }
float rise(void) { float first = level; return level - first; }
int has_line(void) { int had = line != 0; return had * 10 + (line != 0); }
int finish(struct job *job) { int count = 0; while (job->busy) count += job->id; printf("%d", count); fflush(stdout); return count; }
int report(void) { fputs(name, stderr); return (int)strlen(name) + done; }
int lock(void) { int spins = 0; while (atomic_exchange(&locked, 1)) spins++; return spins; }
int join(void) { users = 1; int old = atomic_fetch_add(&users, 1); return old * 10 + users; }
int twice(void)
{
    int seen = atomic_load(&users), rounds = 1;
    while (!atomic_compare_exchange_strong(&users, &seen, 2 * seen))
        rounds++;
    return rounds;
}

#define WORD (*(volatile uint32_t *)0x40000000)
#define LOW (*(volatile uint16_t *)0x40000000)
#define NEXT (*(volatile uint32_t *)0x40000004)
#define BOTH (*(volatile uint64_t *)0x40000000)
union control { uint32_t all; struct { uint32_t mode : 4, divider : 12; } bits; };
#define CONTROL (*(volatile union control *)0x40000010)

void store_both(void) { BOTH = 0x500000007; }
void store_parts(void) { LOW = 1; WORD = 0x20002; }
uint64_t load_both(void) { uint64_t first = BOTH; return first + BOTH; }
unsigned divide(void) { unsigned old = CONTROL.bits.divider; CONTROL.bits.divider = 0x123; return old; }
