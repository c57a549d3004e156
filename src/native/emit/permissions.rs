//! What `runtime/sandbox.c` has to allow, so that the functions which a table makes real can work.

use std::collections::BTreeSet;

/// These only read, or use descriptors that are already open, or stay among the test's own processes.
const NEED_NOTHING: &str = "getenv secure_getenv setenv unsetenv putenv time clock clock_gettime gettimeofday
    localtime localtime_r mktime ctime ctime_r asctime asctime_r strftime strptime tzset setlocale
    rand srand random srandom drand48 lrand48 mrand48 srand48 getrandom getentropy atexit
    getpid getppid getuid geteuid getgid getegid getcwd chdir sysconf getpagesize uname isatty
    sleep usleep nanosleep pause alarm raise fork wait waitpid pipe dup dup2 poll select mmap munmap
    read write pread pwrite lseek close stat fstat lstat access readlink realpath opendir readdir closedir
    fdopen fileno fclose fread fgets fgetc getc getchar ungetc getline getdelim fscanf scanf feof ferror clearerr
    fseek ftell rewind setbuf setvbuf fmemopen open_memstream regcomp regexec regfree fnmatch glob globfree
    pthread_create pthread_join pthread_detach pthread_exit pthread_self pthread_equal pthread_once sched_yield
    pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock
    pthread_cond_init pthread_cond_destroy pthread_cond_wait pthread_cond_signal pthread_cond_broadcast
    inet_pton inet_ntop inet_addr inet_aton inet_ntoa basename dirname";

const WRITE: &str = "DTL_MAY_WRITE_FILES";
const MANAGE: &str = "DTL_MAY_MANAGE_FILES";

const NEEDS: [(&str, &[&str]); 5] = [
    ("fopen fopen64 freopen open open64 openat creat truncate ftruncate mkstemp", &[WRITE]),
    (
        "remove unlink unlinkat rename renameat mkdir mkdtemp rmdir link symlink mkfifo
         chmod fchmod chown fchown utime utimes",
        &[MANAGE],
    ),
    ("tmpfile", &[WRITE, MANAGE]),
    ("socket bind listen accept connect send sendto recv recvfrom setsockopt shutdown", &["DTL_MAY_OPEN_SOCKETS"]),
    ("kill killpg", &["DTL_MAY_SIGNAL"]),
];

/// C text for the set of permissions. A function that is not listed here, such as `system`, may need any.
pub(super) fn for_real_functions<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let lists = |list: &str, name: &str| list.split_ascii_whitespace().any(|listed| listed == name);
    let needs =
        |name| NEEDS.iter().find(|(list, _)| lists(list, name)).map_or(&["DTL_MAY_DO_ANYTHING"][..], |own| own.1);
    let all: BTreeSet<_> = names.filter(|name| !lists(NEED_NOTHING, name)).flat_map(needs).copied().collect();
    if all.is_empty() { "0".to_owned() } else { Vec::from_iter(all).join(" | ") }
}
