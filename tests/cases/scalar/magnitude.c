/* ALL REACHABLE: gcc makes two branches of each comparison of an absolute value. */
#include <stdlib.h>

int near(int x)
{
    if (abs(x) < 5)
        return 0;
    return atoi("7");
}
