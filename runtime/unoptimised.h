#if defined __OPTIMIZE__ && defined __clang__
#pragma clang optimize off
#elif defined __OPTIMIZE__
#pragma GCC optimize ("O0")
#endif
