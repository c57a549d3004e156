#include <stdint.h>
extern uint32_t _sbss, _ebss, _sidata, _sdata, _edata;
extern char _end, _heap_top;
void zero_bss(void) { for (uint32_t *p = &_sbss; p < &_ebss; p++) *p = 0; }
void *grow(int n) { static char *brk; if (!brk) brk = &_end; if (brk + n > &_heap_top) return (void *)-1; brk += n; return brk - n; }
uint32_t data_size(void) { return (uint32_t)((char *)&_edata - (char *)&_sdata); }
