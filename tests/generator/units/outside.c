/* Everything here would leave a trace in the current folder. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

int erase(void) { return unlink("precious") == 0 || remove("precious") == 0 ? 1 : 0; }
int move(void) { return rename("precious", "moved") == 0 ? 1 : 0; }
int shell(void) { return system("touch by_system") == 0 || popen("touch by_popen", "r") ? 1 : 0; }
int folder(void) { return mkdir("by_mkdir", 0777) == 0 ? 1 : 0; }
int create(void) { return open("by_open", O_CREAT | O_WRONLY, 0666) < 0 ? 0 : 1; }

int indirect(void)
{
    int (*volatile action)(const char *) = unlink;
    return action("precious") == 0 ? 1 : 0;
}

int save(void)
{
    FILE *file = fopen("precious", "w");
    if (!file)
        return -1;
    fputs("overwritten", file);
    return fclose(file);
}

int serve(void)
{
    struct sockaddr_un address = { AF_UNIX, "by_bind" };
    int handle = socket(AF_UNIX, SOCK_STREAM, 0);
    if (handle < 0)
        return -1;
    return bind(handle, (struct sockaddr *)&address, sizeof address);
}

__attribute__((constructor)) static void start(void) { creat("by_constructor", 0666); }
