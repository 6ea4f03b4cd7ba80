//! Reading files.

use gauntlet_sdk::{File, Kind, Request, Result, is_binary};

/// The byte order mark in UTF-8.
pub const BOM: &[u8] = "\u{feff}".as_bytes();

/// The most that the host lets a gate read.
const READ_LIMIT: u64 = 64 << 20;

/// The bytes of a regular file. One that is too large to read is named in a note.
pub fn read(request: &Request, file: &File) -> Result<Option<Vec<u8>>> {
    match file.kind() {
        Kind::Symlink | Kind::Submodule => return Ok(None),
        Kind::Regular => match file.read() {
            Err(_) if file.size() > READ_LIMIT => {}
            content => return Ok(Some(content?)),
        },
        Kind::Large => {}
    }
    request.note(&format!("{}: content not checked, since it is too large to read", file.path()));
    Ok(None)
}

/// Content as text without a byte order mark, UTF-16 made UTF-8; none if it is binary.
pub fn decode(mut content: Vec<u8>) -> Option<Vec<u8>> {
    let unit = match content[..] {
        [0xff, 0xfe, ..] => Some(u16::from_le_bytes as fn([u8; 2]) -> u16),
        [0xfe, 0xff, ..] => Some(u16::from_be_bytes as fn([u8; 2]) -> u16),
        _ => None,
    };
    if let Some(unit) = unit {
        let units: Vec<_> = content.as_chunks().0.iter().copied().map(unit).collect();
        content = String::from_utf16_lossy(&units).into();
    }
    if content.starts_with(BOM) {
        content.drain(..BOM.len());
    }
    (!is_binary(&content)).then_some(content)
}

/// [`read`], then [`decode`], one side of a change.
pub fn read_text(request: &Request, file: Option<File>) -> Result<Option<Vec<u8>>> {
    let Some(file) = file else { return Ok(None) };
    Ok(read(request, &file)?.and_then(decode))
}
