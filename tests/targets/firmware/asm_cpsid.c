static int n;
void guarded(void) { __asm volatile("cpsid i" ::: "memory"); n++; __asm volatile("cpsie i" ::: "memory"); }
void nap(void) { __asm volatile("wfi"); }
void barrier(void) { __asm volatile("dsb 0xF" ::: "memory"); }
void event(void) { __asm volatile("sev"); }
