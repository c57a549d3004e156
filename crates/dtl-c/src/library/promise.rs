//! What the real stream, time and POSIX functions could answer, so that their stubs answer nothing else.
//!
//! This steers the search and keeps false defects away. No proof rests on it.

use libc::{
    EACCES, EAGAIN, EBADF, ECONNREFUSED, EEXIST, EINTR, EINVAL, EIO, ENOENT, ENOMEM, ENOSPC, ENOTTY, EOVERFLOW, ERANGE,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Promise {
    /// The results that code has to be ready for, that of a failure included.
    pub likely: Answer,
    /// All that C and POSIX allow.
    pub possible: Answer,
    pub failure: Option<Failure>,
    /// No other argument is ever written: not a `FILE *`, not a path.
    pub outputs: &'static [Output],
    /// A result that is no failure is a character that was read.
    pub gives_characters: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The function is `void`.
    Nothing,
    /// From `low` to `high`, both included.
    Range { low: i64, high: i64 },
    /// From `low` to the value of the argument at this position.
    UpToArgument { low: i64, argument: usize },
    /// From zero to one less than the argument at this position.
    BelowArgument(usize),
    /// The argument at this position, or the failure's value: `fgets`, `dup2`.
    Argument(usize),
    /// The same as an `unsigned char`: `fputc`.
    Character(usize),
    /// -1, or up to as many conversions as the `scanf` format at this position has.
    Conversions { format: usize },
    /// NULL, or a pointer to something that the caller never looks into: `FILE`, `DIR`.
    Handle,
    /// NULL, or a NUL-terminated string.
    Text,
    /// NULL, or an object of the result's type.
    Object,
}

/// A call that fails is likely to set `errno`, and one that succeeds to leave it alone. Neither is certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The result that means failure; 0 is NULL for a pointer.
    pub result: i64,
    /// So does every other result but zero.
    pub is_error_number: bool,
    /// Typical values of `errno`, the likeliest first. Any positive value is possible. Empty if it is left alone.
    pub errors: &'static [i32],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// The position of the pointer that is written through, unless it is NULL.
    pub argument: usize,
    pub extent: Extent,
    /// It is written by a call that fails, and not by one that succeeds.
    pub is_for_failure: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// One object of the parameter's type.
    Object,
    /// So many elements of the parameter's type.
    Elements(u64),
    /// As many as the argument at this position says.
    Counted { count: usize },
    /// The result itself.
    Result,
    /// As many bytes as the result says.
    ResultBytes,
    /// As many items as the result says, each of as many bytes as the argument at this position says.
    ResultItems { item_size: usize },
    /// A string that, with its NUL, takes at most as many bytes as the argument at this position says.
    Text { capacity: usize },
    /// One object, or a string of any length that fits.
    ObjectOrText,
    /// The same for each pointer from this argument on whose conversion succeeds: the `scanf` family.
    Converted,
    /// It depends on the request, as with `ioctl`.
    Unknown,
}

impl Promise {
    /// How much of the argument at this position a call may write; `None` if it does not write there.
    pub fn extent(&self, position: usize, has_failed: bool) -> Option<Extent> {
        let covers = |output: &&Output| {
            output.argument == position || (output.extent == Extent::Converted && output.argument < position)
        };
        self.outputs
            .iter()
            .find(covers)
            .filter(|output| output.is_for_failure == has_failed)
            .map(|output| output.extent)
    }

    /// The failure that this result stands for, if it does.
    pub fn failure_for(&self, result: i64) -> Option<Failure> {
        self.failure.filter(|failure| failure.result == result || failure.is_error_number && result != 0)
    }

    const fn of(result: Answer) -> Self {
        Self { likely: result, possible: result, failure: None, outputs: &[], gives_characters: false }
    }

    const fn rarely(self, low: i64, high: i64) -> Self {
        Self { possible: Answer::Range { low, high }, ..self }
    }

    /// 0, or the number of an error. `errno` is left alone.
    const fn error_number(likeliest: i32) -> Self {
        let failure = Some(Failure { result: likeliest as i64, is_error_number: true, errors: &[] });
        Self { failure, ..Self::range(0, LAST_ERROR) }
    }

    const fn descriptor(errors: &'static [i32]) -> Self {
        Self::range(-1, LAST_DESCRIPTOR).rarely(-1, INT_MAX).fails(-1, errors)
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
        Self { failure: Some(Failure { result, is_error_number: false, errors }), ..self }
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

const INT_MIN: i64 = i32::MIN as i64;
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
const PRINTED: Promise = Promise::range(-1, INT_MAX).rarely(INT_MIN, INT_MAX).fails(-1, &[ENOSPC, EIO]);
const THREAD_STATUS: Promise = Promise::error_number(EINVAL);

const fn output(argument: usize, extent: Extent) -> Output {
    Output { argument, extent, is_for_failure: false }
}

const fn object(argument: usize) -> Output {
    output(argument, Extent::Object)
}

const fn bytes(argument: usize) -> Output {
    output(argument, Extent::ResultBytes)
}

const fn text(argument: usize, capacity: usize) -> Output {
    output(argument, Extent::Text { capacity })
}

/// The time that is left when a sleep is interrupted.
const fn remainder(argument: usize) -> Output {
    Output { is_for_failure: true, ..object(argument) }
}

/// For each pointer that this `scanf` format stores through: whether that counts towards the result, as `%n` does not.
pub fn conversions(format: &[u8]) -> Vec<bool> {
    let (mut bytes, mut found) = (format.iter().copied().take_while(|&byte| byte != 0).peekable(), Vec::new());
    while bytes.any(|byte| byte == b'%') {
        let is_stored = bytes.next_if_eq(&b'*').is_none();
        let letter = bytes.find(|byte| !b"0123456789$'mhlLqjzt".contains(byte));
        if letter == Some(b'[') {
            // A `]` that comes first is a member of the set.
            bytes.next_if_eq(&b'^');
            bytes.next();
            bytes.find(|&byte| byte == b']');
        }
        found.extend(letter.filter(|&letter| is_stored && letter != b'%').map(|letter| letter != b'n'));
    }
    found
}

static PROMISES: &[(&str, Promise)] = &[
    // Allocation.
    ("malloc calloc realloc reallocarray aligned_alloc memalign", Promise::of(Answer::Handle).fails(0, &[ENOMEM])),
    ("strdup strndup wcsdup", Promise::of(Answer::Text).fails(0, &[ENOMEM])),
    ("posix_memalign", Promise::error_number(ENOMEM).writes(&[object(0)])),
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
    ("fgetc getc getchar", Promise { gives_characters: true, ..Promise::range(-1, 255).fails(-1, &[EIO, EINTR]) }),
    ("ungetc", Promise::of(Answer::Character(0)).fails(-1, &[])),
    ("fputc putc putchar", Promise::of(Answer::Character(0)).fails(-1, &[ENOSPC, EIO])),
    ("fputs puts", Promise::range(-1, 1).rarely(-1, INT_MAX).fails(-1, &[ENOSPC, EIO])),
    ("fprintf vfprintf dprintf vdprintf __fprintf_chk __vfprintf_chk", PRINTED),
    ("printf vprintf __printf_chk __vprintf_chk", PRINTED),
    ("gets", Promise::of(Answer::Text).fails(0, &[EIO, EINTR]).writes(&[output(0, Extent::ObjectOrText)])),
    ("fgets", Promise::of(Answer::Argument(0)).fails(0, &[EIO, EINTR]).writes(&[text(0, 1)])),
    (
        "fread",
        Promise::of(Answer::UpToArgument { low: 0, argument: 2 })
            .fails(0, &[EIO, EINTR])
            .writes(&[output(0, Extent::ResultItems { item_size: 1 })]),
    ),
    ("fwrite", Promise::of(Answer::UpToArgument { low: 0, argument: 2 }).fails(0, &[ENOSPC, EIO])),
    ("scanf", Promise::of(Answer::Conversions { format: 0 }).fails(-1, &[]).writes(&[output(1, Extent::Converted)])),
    ("fscanf", Promise::of(Answer::Conversions { format: 1 }).fails(-1, &[]).writes(&[output(2, Extent::Converted)])),
    ("ferror feof", Promise::range(0, 1).rarely(INT_MIN, INT_MAX)),
    ("isatty", Promise::range(0, 1).fails(0, &[ENOTTY, EBADF])),
    ("fseek fseeko", Promise::status(&[EINVAL, EBADF])),
    ("fsetpos setvbuf", Promise::status(&[EINVAL, EBADF]).rarely(INT_MIN, INT_MAX)),
    ("fgetpos", Promise::status(&[EBADF]).writes(&[object(1)])),
    ("ftell ftello lseek", Promise::range(-1, LARGE).rarely(-1, i64::MAX).fails(-1, &[EINVAL, EBADF])),
    ("rewind clearerr setbuf setlinebuf flockfile funlockfile rewinddir", Promise::of(Answer::Nothing)),
    // Descriptors.
    ("open openat creat mkstemp", Promise::descriptor(PATH_ERRORS)),
    ("fileno dirfd dup", Promise::descriptor(&[EBADF])),
    ("dup2 dup3", Promise::of(Answer::Argument(1)).fails(-1, &[EBADF])),
    ("pipe pipe2", Promise::status(&[EINVAL]).writes(&[output(0, Extent::Elements(2))])),
    ("close fsync fdatasync ftruncate flock fchmod fchown fchdir", Promise::status(&[EBADF, EIO, EINTR])),
    ("read pread recv readlink", Promise::transfer(2).writes(&[bytes(1)])),
    ("write pwrite send sendto", Promise::transfer(2)),
    (
        "fcntl",
        Promise::range(-1, INT_MAX)
            .rarely(INT_MIN, INT_MAX)
            .fails(-1, &[EBADF, EINVAL, EAGAIN])
            .writes(&[output(2, Extent::Unknown)]),
    ),
    (
        "ioctl",
        Promise::range(-1, INT_MAX)
            .rarely(INT_MIN, INT_MAX)
            .fails(-1, &[EINVAL, ENOTTY])
            .writes(&[output(2, Extent::Unknown)]),
    ),
    (
        "readv preadv recvmsg",
        Promise::range(-1, INT_MAX).fails(-1, &[EIO, EINTR, EAGAIN]).writes(&[output(1, Extent::Unknown)]),
    ),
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
    ("socket", Promise::descriptor(&[EACCES, EINVAL])),
    ("accept accept4", Promise::descriptor(&[EAGAIN, EINTR]).writes(&[object(1), object(2)])),
    ("connect", Promise::status(&[ECONNREFUSED, EINTR])),
    ("bind listen shutdown setsockopt", Promise::status(&[EINVAL, EACCES])),
    ("getsockname getpeername", Promise::status(&[EBADF]).writes(&[object(1), object(2)])),
    ("socketpair", Promise::status(&[EINVAL]).writes(&[output(3, Extent::Elements(2))])),
    ("recvfrom", Promise::transfer(2).writes(&[bytes(1), object(4), object(5)])),
    (
        "poll",
        Promise::of(Answer::UpToArgument { low: -1, argument: 1 })
            .fails(-1, &[EINTR])
            .writes(&[output(0, Extent::Counted { count: 1 })]),
    ),
    (
        "select",
        Promise::range(-1, LAST_DESCRIPTOR).rarely(-1, 3 * (LAST_DESCRIPTOR + 1)).fails(-1, &[EINTR]).writes(&[
            object(1),
            object(2),
            object(3),
        ]),
    ),
    ("gethostname", Promise::status(&[EINVAL]).writes(&[text(0, 1)])),
    // Time and chance.
    ("time", Promise::range(0, LAST_TIME).rarely(i64::MIN, i64::MAX).writes(&[output(0, Extent::Result)])),
    ("mktime", Promise::range(-1, LAST_TIME).rarely(i64::MIN, i64::MAX).fails(-1, &[EOVERFLOW]).writes(&[object(0)])),
    ("clock", Promise::range(0, LARGE).rarely(-1, i64::MAX)),
    ("gettimeofday", Promise::status(&[EINVAL]).writes(&[object(0)])),
    ("clock_gettime clock_getres", Promise::status(&[EINVAL]).writes(&[object(1)])),
    ("localtime", Promise::of(Answer::Object).fails(0, &[])),
    ("localtime_r", Promise::of(Answer::Argument(1)).fails(0, &[]).writes(&[object(1)])),
    ("strftime", Promise::of(Answer::BelowArgument(1)).fails(0, &[]).writes(&[text(0, 1)])),
    ("sleep", Promise::of(Answer::UpToArgument { low: 0, argument: 0 })),
    ("usleep", Promise::status(&[EINTR])),
    ("nanosleep", Promise::status(&[EINTR, EINVAL]).writes(&[remainder(1)])),
    ("clock_nanosleep", Promise::error_number(EINTR).writes(&[remainder(3)])),
    ("rand random lrand48", Promise::range(0, INT_MAX)),
    ("srand srandom srand48 tzset syslog openlog closelog", Promise::of(Answer::Nothing)),
    // The process and its surroundings.
    ("getenv secure_getenv setlocale getlogin ttyname ctime asctime", Promise::of(Answer::Text).fails(0, &[])),
    ("setenv unsetenv", Promise::status(&[ENOMEM, EINVAL])),
    ("putenv atexit", Promise::status(&[ENOMEM]).rarely(INT_MIN, INT_MAX)),
    ("system pclose", Promise::range(-1, 0xffff).fails(-1, &[EAGAIN])),
    ("fork vfork", Promise::range(-1, LAST_PROCESS).rarely(-1, INT_MAX).fails(-1, &[EAGAIN, ENOMEM])),
    ("execl execlp execle execv execvp execve", Promise::range(-1, -1).fails(-1, PATH_ERRORS)),
    ("wait", Promise::range(-1, LAST_PROCESS).fails(-1, &[EINTR]).writes(&[object(0)])),
    ("waitpid", Promise::range(-1, LAST_PROCESS).fails(-1, &[EINTR]).writes(&[object(1)])),
    ("getpid", Promise::range(1, LAST_PROCESS).rarely(1, INT_MAX)),
    ("getppid", Promise::range(1, LAST_PROCESS).rarely(0, INT_MAX)),
    ("getuid geteuid getgid getegid", Promise::range(0, 65_535).rarely(0, u32::MAX as i64 - 1)),
    ("kill raise", Promise::status(&[EINVAL])),
    ("sigaction sigprocmask", Promise::status(&[EINVAL]).writes(&[object(2)])),
    ("sigemptyset sigfillset sigaddset sigdelset", Promise::status(&[EINVAL]).writes(&[object(0)])),
    ("getpagesize", Promise::range(4096, 4096).rarely(1, INT_MAX)),
    ("getdtablesize", Promise::range(20, 1 << 20).rarely(0, INT_MAX)),
    ("sysconf pathconf fpathconf", Promise::range(-1, INT_MAX).rarely(-1, i64::MAX).fails(-1, &[EINVAL])),
    ("getrlimit getrusage", Promise::status(&[EINVAL]).writes(&[object(1)])),
    ("nl_langinfo", Promise::of(Answer::Text)),
    ("warn warnx", Promise::of(Answer::Nothing)),
    // Threads. Their functions return the number of an error, and callers never look into their locks.
    ("pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock", THREAD_STATUS),
    ("pthread_mutex_timedlock pthread_mutex_unlock pthread_once pthread_detach pthread_setspecific", THREAD_STATUS),
    ("pthread_create pthread_key_create", THREAD_STATUS.writes(&[object(0)])),
    ("pthread_join", THREAD_STATUS.writes(&[object(1)])),
    ("pthread_sigmask", THREAD_STATUS.writes(&[object(2)])),
    ("pthread_mutexattr_init pthread_mutexattr_settype pthread_mutexattr_destroy", THREAD_STATUS),
    ("pthread_cond_init pthread_cond_destroy pthread_cond_wait pthread_cond_timedwait", THREAD_STATUS),
    ("pthread_cond_signal pthread_cond_broadcast pthread_rwlock_init pthread_rwlock_destroy", THREAD_STATUS),
    ("pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock", THREAD_STATUS),
    ("sem_init sem_destroy sem_wait sem_trywait sem_timedwait sem_post", Promise::status(&[EINTR, EAGAIN])),
    ("sem_getvalue", Promise::status(&[EINVAL]).writes(&[object(1)])),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fread_never_gives_more_than_was_asked_for_and_leaves_its_stream_alone() {
        let fread = promise("fread_unlocked").unwrap();
        assert_eq!(fread.likely, Answer::UpToArgument { low: 0, argument: 2 });
        assert_eq!(fread.extent(0, false), Some(Extent::ResultItems { item_size: 1 }));
        assert_eq!(fread.extent(3, false), None);
    }

    #[test]
    fn fscanf_writes_every_argument_after_its_format() {
        let extents: Vec<_> =
            (0..4).map(|position| promise("fscanf").unwrap().extent(position, false).is_some()).collect();
        assert_eq!(extents, [false, false, true, true]);
    }

    #[test]
    fn only_conversions_that_store_count() {
        assert_eq!(conversions(b"%d%% %*s %5[^]%d] %lln%lf\0%d"), [true, true, false, true]);
    }

    #[test]
    fn each_name_has_one_promise_whose_failure_is_a_possible_result() {
        for (names, listed) in PROMISES {
            for name in names.split(' ') {
                assert!(std::ptr::eq(promise(name).unwrap(), listed), "{name}");
            }
            let Some(Failure { result, .. }) = listed.failure else { continue };
            let is_possible = match listed.likely {
                Answer::Nothing => false,
                Answer::Range { low, high } => (low..=high).contains(&result),
                Answer::UpToArgument { low, .. } => low == result,
                Answer::Argument(_) | Answer::Character(_) | Answer::Conversions { .. } => result <= 0,
                Answer::BelowArgument(_) | Answer::Handle | Answer::Text | Answer::Object => result == 0,
            };
            assert!(is_possible, "{names}");
        }
    }
}
