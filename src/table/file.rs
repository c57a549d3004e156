//! Reads a table's file, and replaces it without losing what anyone else wrote meanwhile.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use dtl_diagnostic::{Diagnostic, Source};

pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    decode(path, read_bytes(path).map_err(|error| failure("read", path, &error))?)
}

/// `None` if there is no such file.
pub fn read_text_if_present(path: &Path) -> Result<Option<String>, Diagnostic> {
    match read_bytes(path) {
        Ok(bytes) => decode(path, bytes).map(Some),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failure("read", path, &error)),
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(dtl_grammar::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > dtl_grammar::MAX_BYTES {
        return Err(io::Error::other(format!("a table holds at most {} MiB", dtl_grammar::MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

fn decode(path: &Path, bytes: Vec<u8>) -> Result<String, Diagnostic> {
    String::from_utf8(bytes).map_err(|error| {
        let offset = error.utf8_error().valid_up_to();
        Diagnostic::error("this table is not UTF-8 text")
            .at(&Source::new(path, String::from_utf8_lossy(error.as_bytes())), offset..offset)
            .hint("save it as UTF-8; in a string, other bytes are written like `\\xE9`")
    })
}

/// Atomically replaces a file that still holds `read`, or creates one that is still absent if that is `None`.
pub fn replace_file(path: &Path, read: Option<&str>, text: &str) -> Result<(), Diagnostic> {
    update_file(path, |current| {
        if current == read || current == Some(text) {
            return Ok(text.to_owned());
        }
        Err(Diagnostic::error(format!("{} changed while this command ran, and is left as it is", path.display()))
            .hint("run the command again"))
    })
}

/// Atomically replaces a file by what `change` makes of its present text. Other runs wait, so none loses another's
/// work. The file keeps its mode, a symbolic link stays one, and a file that would not change is not touched.
pub fn update_file<Error: From<Diagnostic>>(
    path: &Path,
    change: impl FnOnce(Option<&str>) -> Result<String, Error>,
) -> Result<(), Error> {
    let cannot_write = |error| failure("write", path, &error);
    let target = follow_links(path);
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // The lock is on the folder, because the file is about to become another one.
    let lock = File::open(folder).map_err(cannot_write)?;
    // Some network file systems cannot lock a folder. The comparison of texts still guards them.
    let _ = lock.lock();
    let current = read_text_if_present(path)?;
    let text = change(current.as_deref())?;
    if current.as_ref() != Some(&text) {
        write(folder, &target, &text).map_err(cannot_write)?;
    }
    Ok(())
}

fn write(folder: &Path, target: &Path, text: &str) -> io::Result<()> {
    let _uninterrupted = crate::interrupt::postpone();
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    if let Ok(metadata) = fs::metadata(target) {
        if metadata.permissions().readonly() || !metadata.is_file() {
            return Err(io::Error::other("it is read-only, or no ordinary file"));
        }
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_data()?;
    file.persist(target)?;
    Ok(())
}

/// The file that a path names in the end, even if that does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default()
}

fn failure(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot {verb} {}: {error}", path.display()))
}
