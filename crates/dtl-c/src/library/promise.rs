//! What the real stream, time and POSIX functions could answer, so that their stubs answer nothing else.

use libc::{EACCES, EAGAIN, EBADF, ECONNREFUSED, EEXIST, EINTR, EINVAL, EIO, ENOENT, ENOMEM, ENOSPC, ERANGE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Promise {
    /// Every result that is possible, that of a failure included.
    pub result: Answer,
    pub failure: Option<Failure>,
    /// What a call that succeeds writes. No other argument is ever written: not a `FILE *`, not a path.
    pub outputs: &'static [Output],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The function is `void`.
    Nothing,
    /// From `low` to `high`, both included.
    Range { low: i64, high: i64 },
    /// From `low` to the value of the argument at this position.
    UpToArgument { low: i64, argument: usize },
    /// The argument at this position, or the failure's value: `fgets`, `fputc`.
    Argument(usize),
    /// NULL, or a pointer to something that the caller never looks into: `FILE`, `DIR`.
    Handle,
    /// NULL, or a NUL-terminated string.
    Text,
    /// NULL, or an object of the result's type.
    Object,
}

/// `errno` changes only in a call that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The result that means failure; 0 is NULL for a pointer.
    pub result: i64,
    /// Typical values of `errno`, the likeliest first. Any positive value is possible. Empty if it is left alone.
    pub errors: &'static [i32],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// The position of the pointer that is written through, unless it is NULL.
    pub argument: usize,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// One object of the parameter's type.
    Object,
    /// So many elements of the parameter's type.
    Elements(u64),
    /// As many bytes as the result says.
    ResultBytes,
    /// As many items as the result says, each of as many bytes as the argument at this position says.
    ResultItems { item_size: usize },
    /// A string that, with its NUL, takes at most as many bytes as the argument at this position says.
    Text { capacity: usize },
    /// Each pointer from this argument on leads to one object, or to a string: the `scanf` family.
    EachFromHere,
}

impl Promise {
    /// How much of the argument at this position a call may write; `None` if it never writes there.
    pub fn extent(&self, position: usize) -> Option<Extent> {
        let covers = |output: &&Output| {
            output.argument == position || (output.extent == Extent::EachFromHere && output.argument < position)
        };
        self.outputs.iter().find(covers).map(|output| output.extent)
    }

    const fn of(result: Answer) -> Self {
        Self { result, failure: None, outputs: &[] }
    }

    const fn range(low: i64, high: i64) -> Self {
        Self::of(Answer::Range { low, high })
    }

    /// 0, or -1 with `errno`.
    const fn status(errors: &'static [i32]) -> Self {
        Self::range(-1, 0).fails(-1, errors)
    }

    /// A count up to the argument at this position, or -1 with `errno`.
    const fn transfer(argument: usize) -> Self {
        Self::of(Answer::UpToArgument { low: -1, argument }).fails(-1, &[EIO, EINTR, EAGAIN])
    }

    const fn fails(self, result: i64, errors: &'static [i32]) -> Self {
        Self { failure: Some(Failure { result, errors }), ..self }
    }

    const fn writes(self, outputs: &'static [Output]) -> Self {
        Self { outputs, ..self }
    }
}

/// What the library's function of this name can do. It says nothing of a user's function that has the same name.
pub fn promise(name: &str) -> Option<&'static Promise> {
    let name = name.strip_suffix("_unlocked").or_else(|| name.strip_suffix("64")).unwrap_or(name);
    PROMISES.iter().find(|(names, _)| names.split(' ').any(|listed| listed == name)).map(|(_, promise)| promise)
}

const INT_MAX: i64 = i32::MAX as i64;
const PATH_ERRORS: &[i32] = &[ENOENT, EACCES, EEXIST];
/// The highest descriptor that fits an `fd_set`.
const LAST_DESCRIPTOR: i64 = 1023;
const LAST_PROCESS: i64 = 1 << 22;
/// The last second of the year 9999.
const LAST_TIME: i64 = 253_402_300_799;
/// Far above any real file or run, and low enough that sums of a few do not overflow.
const LARGE: i64 = 1 << 48;

const LAST_ERROR: i64 = 133;
const THREAD_STATUS: Promise = Promise::range(0, LAST_ERROR).fails(EINVAL as i64, &[]);

const fn object(argument: usize) -> Output {
    Output { argument, extent: Extent::Object }
}

const fn bytes(argument: usize) -> Output {
    Output { argument, extent: Extent::ResultBytes }
}

const fn text(argument: usize, capacity: usize) -> Output {
    Output { argument, extent: Extent::Text { capacity } }
}

static PROMISES: &[(&str, Promise)] = &[
    // Allocation.
    ("malloc calloc realloc reallocarray aligned_alloc memalign", Promise::of(Answer::Handle).fails(0, &[ENOMEM])),
    ("strdup strndup wcsdup", Promise::of(Answer::Text).fails(0, &[ENOMEM])),
    ("posix_memalign", Promise::range(0, EINVAL as i64).fails(ENOMEM as i64, &[]).writes(&[object(0)])),
    (
        "asprintf vasprintf __asprintf_chk __vasprintf_chk",
        Promise::range(-1, INT_MAX).fails(-1, &[ENOMEM]).writes(&[object(0)]),
    ),
    // Streams.
    (
        "fopen fdopen freopen tmpfile popen fmemopen opendir fdopendir",
        Promise::of(Answer::Handle).fails(0, PATH_ERRORS),
    ),
    ("fclose fflush closedir", Promise::status(&[EIO, ENOSPC])),
    ("fgetc getc getchar", Promise::range(-1, 255).fails(-1, &[EIO, EINTR])),
    ("ungetc", Promise::of(Answer::Argument(0)).fails(-1, &[])),
    ("fputc putc", Promise::of(Answer::Argument(0)).fails(-1, &[ENOSPC, EIO])),
    ("fputs", Promise::range(-1, 1).fails(-1, &[ENOSPC, EIO])),
    ("fprintf vfprintf dprintf vdprintf __fprintf_chk", Promise::range(-1, INT_MAX).fails(-1, &[ENOSPC, EIO])),
    ("fgets", Promise::of(Answer::Argument(0)).fails(0, &[EIO, EINTR]).writes(&[text(0, 1)])),
    (
        "fread",
        Promise::of(Answer::UpToArgument { low: 0, argument: 2 })
            .fails(0, &[EIO, EINTR])
            .writes(&[Output { argument: 0, extent: Extent::ResultItems { item_size: 1 } }]),
    ),
    ("fwrite", Promise::of(Answer::UpToArgument { low: 0, argument: 2 }).fails(0, &[ENOSPC, EIO])),
    ("scanf", Promise::range(-1, 16).fails(-1, &[]).writes(&[Output { argument: 1, extent: Extent::EachFromHere }])),
    ("fscanf", Promise::range(-1, 16).fails(-1, &[]).writes(&[Output { argument: 2, extent: Extent::EachFromHere }])),
    ("ferror feof isatty", Promise::range(0, 1)),
    ("fseek fseeko fsetpos setvbuf", Promise::status(&[EINVAL, EBADF])),
    ("fgetpos", Promise::status(&[EBADF]).writes(&[object(1)])),
    ("ftell ftello lseek", Promise::range(-1, LARGE).fails(-1, &[EINVAL, EBADF])),
    ("rewind clearerr setbuf setlinebuf flockfile funlockfile rewinddir", Promise::of(Answer::Nothing)),
    // Descriptors.
    ("open openat creat mkstemp", Promise::range(-1, LAST_DESCRIPTOR).fails(-1, PATH_ERRORS)),
    ("fileno dirfd dup", Promise::range(-1, LAST_DESCRIPTOR).fails(-1, &[EBADF])),
    ("dup2 dup3", Promise::of(Answer::Argument(1)).fails(-1, &[EBADF])),
    ("pipe pipe2", Promise::status(&[EINVAL]).writes(&[Output { argument: 0, extent: Extent::Elements(2) }])),
    ("close fsync fdatasync ftruncate flock fchmod fchown fchdir", Promise::status(&[EBADF, EIO, EINTR])),
    ("read pread recv readlink", Promise::transfer(2).writes(&[bytes(1)])),
    ("write pwrite send sendto", Promise::transfer(2)),
    ("fcntl", Promise::range(-1, INT_MAX).fails(-1, &[EBADF, EINVAL, EAGAIN])),
    ("getrandom", Promise::transfer(1).writes(&[bytes(0)])),
    // Files and folders.
    ("stat lstat fstat statvfs fstatvfs", Promise::status(PATH_ERRORS).writes(&[object(1)])),
    ("fstatat", Promise::status(PATH_ERRORS).writes(&[object(2)])),
    ("access faccessat unlink unlinkat remove rename renameat mkdir mkdirat rmdir", Promise::status(PATH_ERRORS)),
    ("chdir chmod chown lchown link symlink truncate mkfifo utime utimes", Promise::status(PATH_ERRORS)),
    ("getcwd", Promise::of(Answer::Argument(0)).fails(0, &[ERANGE, ENOENT]).writes(&[text(0, 1)])),
    ("readdir getpwnam getpwuid getgrnam getgrgid", Promise::of(Answer::Object).fails(0, &[ENOENT])),
    ("umask", Promise::range(0, 0o777)),
    // Sockets.
    ("socket", Promise::range(-1, LAST_DESCRIPTOR).fails(-1, &[EACCES, EINVAL])),
    ("accept accept4", Promise::range(-1, LAST_DESCRIPTOR).fails(-1, &[EAGAIN, EINTR]).writes(&[object(1)])),
    ("connect", Promise::status(&[ECONNREFUSED, EINTR])),
    ("bind listen shutdown setsockopt", Promise::status(&[EINVAL, EACCES])),
    ("getsockname getpeername", Promise::status(&[EBADF]).writes(&[object(1)])),
    ("recvfrom", Promise::transfer(2).writes(&[bytes(1), object(4)])),
    ("poll", Promise::of(Answer::UpToArgument { low: -1, argument: 1 }).fails(-1, &[EINTR]).writes(&[object(0)])),
    ("select", Promise::range(-1, LAST_DESCRIPTOR).fails(-1, &[EINTR]).writes(&[object(1), object(2), object(3)])),
    ("gethostname", Promise::status(&[EINVAL]).writes(&[text(0, 1)])),
    // Time and chance.
    ("time", Promise::range(0, LAST_TIME).writes(&[object(0)])),
    ("mktime", Promise::range(-1, LAST_TIME).fails(-1, &[]).writes(&[object(0)])),
    ("clock", Promise::range(0, LARGE)),
    ("gettimeofday", Promise::status(&[EINVAL]).writes(&[object(0)])),
    ("clock_gettime clock_getres", Promise::status(&[EINVAL]).writes(&[object(1)])),
    ("localtime", Promise::of(Answer::Object).fails(0, &[])),
    ("localtime_r", Promise::of(Answer::Argument(1)).fails(0, &[]).writes(&[object(1)])),
    ("strftime", Promise::of(Answer::UpToArgument { low: 0, argument: 1 }).fails(0, &[]).writes(&[text(0, 1)])),
    ("sleep", Promise::of(Answer::UpToArgument { low: 0, argument: 0 })),
    ("usleep nanosleep", Promise::status(&[EINTR])),
    ("rand random lrand48", Promise::range(0, INT_MAX)),
    ("srand srandom srand48 tzset syslog openlog closelog", Promise::of(Answer::Nothing)),
    // The process and its surroundings.
    ("getenv secure_getenv setlocale getlogin ttyname ctime asctime", Promise::of(Answer::Text).fails(0, &[])),
    ("setenv unsetenv putenv atexit", Promise::status(&[ENOMEM, EINVAL])),
    ("system pclose", Promise::range(-1, 0xffff).fails(-1, &[EAGAIN])),
    ("fork vfork", Promise::range(-1, LAST_PROCESS).fails(-1, &[EAGAIN, ENOMEM])),
    ("execl execlp execle execv execvp execve", Promise::range(-1, -1).fails(-1, PATH_ERRORS)),
    ("wait", Promise::range(-1, LAST_PROCESS).fails(-1, &[EINTR]).writes(&[object(0)])),
    ("waitpid", Promise::range(-1, LAST_PROCESS).fails(-1, &[EINTR]).writes(&[object(1)])),
    ("getpid getppid", Promise::range(1, LAST_PROCESS)),
    ("getuid geteuid getgid getegid", Promise::range(0, 65_535)),
    ("kill raise sigaction sigprocmask sigemptyset sigfillset sigaddset sigdelset", Promise::status(&[EINVAL])),
    ("getpagesize", Promise::range(4096, 4096)),
    ("getdtablesize", Promise::range(20, 1 << 20)),
    ("sysconf pathconf fpathconf", Promise::range(-1, INT_MAX).fails(-1, &[EINVAL])),
    ("getrlimit getrusage", Promise::status(&[EINVAL]).writes(&[object(1)])),
    ("nl_langinfo", Promise::of(Answer::Text)),
    ("error error_at_line warn warnx", Promise::of(Answer::Nothing)),
    // Threads. Their functions return the number of an error, and callers never look into their objects.
    ("pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock", THREAD_STATUS),
    ("pthread_mutex_timedlock pthread_mutex_unlock pthread_once pthread_create pthread_detach", THREAD_STATUS),
    ("pthread_mutexattr_init pthread_mutexattr_settype pthread_mutexattr_destroy", THREAD_STATUS),
    ("pthread_cond_init pthread_cond_destroy pthread_cond_wait pthread_cond_timedwait", THREAD_STATUS),
    ("pthread_cond_signal pthread_cond_broadcast pthread_rwlock_init pthread_rwlock_destroy", THREAD_STATUS),
    ("pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock", THREAD_STATUS),
    ("sem_init sem_destroy sem_wait sem_trywait sem_timedwait sem_post", Promise::status(&[EINTR, EAGAIN])),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fread_never_gives_more_than_was_asked_for_and_leaves_its_stream_alone() {
        let fread = promise("fread_unlocked").unwrap();
        assert_eq!(fread.result, Answer::UpToArgument { low: 0, argument: 2 });
        assert_eq!(fread.extent(0), Some(Extent::ResultItems { item_size: 1 }));
        assert_eq!(fread.extent(3), None);
    }

    #[test]
    fn fscanf_writes_every_argument_after_its_format() {
        let extents: Vec<_> = (0..4).map(|position| promise("fscanf").unwrap().extent(position).is_some()).collect();
        assert_eq!(extents, [false, false, true, true]);
    }

    #[test]
    fn each_name_has_one_promise_whose_failure_is_a_possible_result() {
        for (names, listed) in PROMISES {
            for name in names.split(' ') {
                assert!(std::ptr::eq(promise(name).unwrap(), listed), "{name}");
            }
            let Some(Failure { result, .. }) = listed.failure else { continue };
            let is_possible = match listed.result {
                Answer::Nothing => false,
                Answer::Range { low, high } => (low..=high).contains(&result),
                Answer::UpToArgument { low, .. } => low == result,
                Answer::Argument(_) => result <= 0,
                Answer::Handle | Answer::Text | Answer::Object => result == 0,
            };
            assert!(is_possible, "{names}");
        }
    }
}
