//! The names of the values of `errno`.

macro_rules! named {
    ($($name:ident)*) => { [$((libc::$name, stringify!($name))),*] };
}

/// The usual ones, with their values on this host.
pub const ERROR_NAMES: &[(i32, &str)] = &named!(
    EPERM ENOENT EINTR EIO EBADF EAGAIN ENOMEM EACCES EBUSY EEXIST ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOSPC
    EPIPE EDOM ERANGE ENAMETOOLONG ENOSYS EOVERFLOW EILSEQ ETIMEDOUT ECONNREFUSED
);
