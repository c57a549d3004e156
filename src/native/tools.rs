//! Starts the compiler and other programs, and keeps what is worth keeping of their output.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use crate::interrupt;
use dtl_diagnostic::Diagnostic;

pub(super) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

pub(super) fn temporary_error(error: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write to a temporary folder: {error}")).hint("set $TMPDIR to a folder with room")
}

pub fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("dtl"))
}

/// Puts a file into the cache in one step, so that no other run sees a part of it.
pub fn store(bytes: &[u8], cached: &Path) -> std::io::Result<()> {
    let folder = cached.parent().unwrap_or(cached);
    std::fs::create_dir_all(folder)?;
    let _uninterrupted = interrupt::postpone();
    let copy = tempfile::NamedTempFile::new_in(folder)?;
    std::fs::write(copy.path(), bytes)?;
    copy.as_file().sync_all()?;
    copy.persist(cached).map(drop).map_err(|failure| failure.error)
}

/// Runs the compiler, and gives its messages if it fails.
pub(super) fn complaints(command: &mut Command) -> Result<Option<String>, Diagnostic> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = finish(command).map_err(|error| {
        Diagnostic::error(format!("cannot run the C compiler `{name}`: {error}"))
            .hint("install gcc, or name a compiler in $CC")
    })?;
    Ok((!output.status.success()).then(|| dtl_c::complaint(&output)))
}

pub(super) fn build_error(messages: &str) -> Diagnostic {
    let first: Vec<_> = messages.lines().take(30).collect();
    Diagnostic::error(format!("the C compiler cannot build the tests:\n{}", first.join("\n")))
}

/// Starts a command that dies if this process does.
pub(super) fn start(command: &mut Command) -> std::io::Result<Child> {
    let die_with_parent = || {
        // SAFETY: a plain system call, which is allowed between fork and exec.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
        Ok(())
    };
    // SAFETY: the closure neither allocates nor locks.
    unsafe { command.pre_exec(die_with_parent) };
    let _uninterrupted = interrupt::postpone();
    command.stdin(Stdio::null()).spawn()
}

pub(super) fn finish(command: &mut Command) -> std::io::Result<Output> {
    start(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?.wait_with_output()
}
