//! Where sources and their tables are.

use std::path::{Component, Path, PathBuf};

use crate::table::Table;

/// An absolute path with no link, `.` or `..` in it, as far as it exists. A link to a file stays, since the compiler
/// looks for headers beside the link.
pub fn resolve(path: &Path) -> PathBuf {
    if let Some((folder, name)) = path.parent().zip(path.file_name()).filter(|_| path.is_file()) {
        return resolve(&Path::new(".").join(folder)).join(name);
    }
    path.canonicalize().unwrap_or_else(|_| {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        absolute.components().fold(PathBuf::new(), |mut clean, component| {
            if component != Component::ParentDir || !clean.pop() {
                clean.push(component);
            }
            clean
        })
    })
}

/// The deepest folder that holds all these files, whose paths are absolute.
pub fn common_folder(files: impl IntoIterator<Item = PathBuf>) -> PathBuf {
    let folders = files.into_iter().filter_map(|file| Some(file.parent()?.to_owned()));
    let shared = |left: PathBuf, right: PathBuf| {
        left.ancestors().find(|folder| right.starts_with(folder)).map(Path::to_owned).unwrap_or_default()
    };
    folders.reduce(shared).unwrap_or_default()
}

/// Where a source's table is in a folder that mirrors the tree under `root`. The root depends on the other sources of a
/// run, so a table of this source that another run has placed is found again.
pub fn mirrored_table(source: &Path, root: &Path, folder: &Path) -> PathBuf {
    let source = resolve(source);
    let from = |root: &Path| folder.join(source.strip_prefix(root).unwrap_or(&source)).with_extension("dtl");
    let is_its_table = |path: &PathBuf| Table::read(path).is_ok_and(|table| resolve(&table.unit) == source);
    let others = source.ancestors().skip(1);
    std::iter::once(root).chain(others).map(from).find(is_its_table).unwrap_or_else(|| from(root))
}

/// How a table in this file spells a path that is absolute, or relative to the current directory.
pub fn as_seen_from(file: &Path, path: &Path) -> PathBuf {
    let absolute = |path: &Path| resolve(&Path::new(".").join(path));
    let relative = pathdiff::diff_paths(absolute(path), absolute(file.parent().unwrap_or(Path::new(""))));
    if path.is_absolute() {
        path.to_owned()
    } else {
        relative.filter(|path| path != Path::new("")).unwrap_or_else(|| ".".into())
    }
}
