/* Input bytes and registers for the engines that run the unit natively. */
#include <sys/mman.h>
static const byte *input;
static size_t input_left;

static void take(void *to, size_t n) {
  size_t have = n < input_left ? n : input_left;
  memcpy(to, input, have);
  memset((byte *)to + have, 0, n - have);
  input += have, input_left -= have;
}
static int exhausted(void) { return !input_left; }
static int defer(void **slot, byte choice, void *object, byte *base, size_t span) { return 0; }

static void map_page(unsigned long page) {
  mmap((void *)page, 4096, PROT_READ | PROT_WRITE,
       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}
static void map_registers(unsigned long address, size_t n) {
  static unsigned long mapped[256];
  for (unsigned long page = address & ~4095ul; page < address + n; page += 4096) {
    if (mapped[(page >> 12) % 251] == page) continue;
    mapped[(page >> 12) % 251] = page;
    map_page(page);
    map_page(((page >> 3) + 0x7fff8000) & ~4095ul); /* ASan's shadow, if in its gap */
  }
}
