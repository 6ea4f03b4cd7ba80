//! Reading and writing that a hostile or half-written directory cannot turn against us.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::unix;

/// Ends the name of a file that is still being written.
pub const PARTIAL: &str = ".partial";

/// Reads a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    read_open(&unix::open_to_read(path)?, limit)
}

/// Like [`read`], but refuses a symbolic link.
pub fn read_unlinked(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    read_open(&unix::open_unlinked(path, File::options().read(true))?, limit)
}

/// Reads the rest of an open regular file of at most `limit` bytes.
pub fn read_open(file: &File, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        let cause = format!("it is over the limit of {}", crate::text::bytes(limit));
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    let mut content = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut content)?;
    Ok(content)
}

/// Reads a text file that a person wrote, without its byte order mark and with LF line endings.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let text = String::from_utf8(read(path, limit)?)
        .map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Replaces a file atomically. A symbolic link in its place is replaced, not followed.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let unique =
        format!(".{}-{}{PARTIAL}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
    let partial = path.with_file_name(unique);
    let written = create(&partial)?.write_all(content).and_then(|()| fs::rename(&partial, path));
    written.inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// Replaces a user's file whole, so that a full disk cannot leave half of it. It keeps its
/// permissions, but for the executable bit if that is given.
pub fn rewrite(path: &Path, content: &[u8], executable: Option<bool>) -> io::Result<()> {
    let permissions = fs::metadata(path)?.permissions();
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(content)?;
    file.as_file().set_permissions(
        executable.map_or(permissions.clone(), |it| unix::with_executable(&permissions, it)),
    )?;
    Ok(file.persist(path).map(drop)?)
}

/// Writes a file that does not exist yet, and the directories above it.
pub fn write_new(path: &Path, content: &[u8], executable: bool) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file = File::create_new(path)?;
    file.write_all(content)?;
    file.set_permissions(unix::with_executable(&file.metadata()?.permissions(), executable))
}

/// Creates an empty file to append to, in place of whatever file or link had its name.
pub fn create(path: &Path) -> io::Result<File> {
    let open = || File::options().read(true).append(true).create_new(true).open(path);
    match open() {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            fs::remove_file(path).and_then(|()| open())
        }
        opened => opened,
    }
}

/// Removes the files in `directory` that have not been written for `age`, as far as it can.
pub fn remove_older(directory: &Path, age: std::time::Duration) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let written = entry.metadata().and_then(|metadata| metadata.modified());
        if written.is_ok_and(|written| written.elapsed().is_ok_and(|elapsed| elapsed > age)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Resolves `path`, links included, if that stays under `root` and out of any `.git`.
pub fn resolve_inside(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let resolved = path.canonicalize()?;
    match resolved.strip_prefix(root) {
        Ok(inside) if !inside.iter().any(|name| name.eq_ignore_ascii_case(".git")) => Ok(resolved),
        _ => Err(io::Error::other(format!("it is not among the files of {}", root.display()))),
    }
}
