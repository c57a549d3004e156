/* The keywords that C23 adds, in the words of C17. */

#define alignas _Alignas
#define alignof _Alignof
#define bool _Bool
#define constexpr static const
#define false ((_Bool)0)
#define nullptr ((void *)0)
#define static_assert _Static_assert
#define thread_local _Thread_local
#define true ((_Bool)1)
#define typeof_unqual __typeof_unqual__
