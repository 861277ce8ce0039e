//! Between URIs and paths.

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::path::{Component, Path, PathBuf};

/// All but what RFC 3986 lets a path hold as it is.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A document that is no file of this system has its URI for a path: `untitled:Untitled-1`, or, except on Windows, one
/// on another host.
pub fn path_of(uri: &Uri) -> PathBuf {
    file_path(&uri.0, cfg!(windows)).unwrap_or_else(|| uri.0.clone()).into()
}

pub fn uri_of(path: &Path) -> Uri {
    Uri(file_uri(&path.to_string_lossy(), cfg!(windows)))
}

/// As RFC 8089 has it.
fn file_path(uri: &str, is_windows: bool) -> Option<String> {
    let (scheme, rest) = uri.split_once(':')?;
    if !scheme.eq_ignore_ascii_case("file") {
        return None;
    }
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    let [host, path] = [host, path].map(|part| percent_decode_str(part).decode_utf8_lossy());
    if !host.is_empty() && !host.eq_ignore_ascii_case("localhost") {
        return is_windows.then(|| format!("//{host}{path}"));
    }
    let has_drive = is_windows && path.starts_with('/') && path.as_bytes().get(2) == Some(&b':');
    Some(path[usize::from(has_drive)..].into())
}

fn file_uri(path: &str, is_windows: bool) -> String {
    let escaped = |path: &str| utf8_percent_encode(path, ESCAPED).to_string();
    if !is_windows {
        return format!("file:///{}", escaped(path.trim_start_matches('/')));
    }
    // `canonicalize` writes `\\?\C:\folder`, and `\\?\UNC\host\share` for `\\host\share`.
    let path = path.replace('\\', "/").replacen("//?/UNC/", "//", 1).replacen("//?/", "", 1);
    match path.strip_prefix("//") {
        Some(host_and_path) => format!("file://{}", escaped(host_and_path)),
        None => format!("file:///{}", escaped(path.trim_start_matches('/'))),
    }
}

/// The same for every path to one file, even if it has not been saved yet.
pub fn identity(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(component),
        }
        if matches!(component, Component::Normal(_)) {
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::{file_path, file_uri};

    #[test]
    fn windows_has_drives_and_hosts() {
        assert_eq!(file_path("file:///c%3A/a%20b.rdz", true).unwrap(), "c:/a b.rdz");
        assert_eq!(file_path("file://host/share/a.rdz", true).unwrap(), "//host/share/a.rdz");
        assert_eq!(file_uri(r"\\?\C:\a b.rdz", true), "file:///C:/a%20b.rdz");
        assert_eq!(file_uri(r"\\?\UNC\host\share\a.rdz", true), "file://host/share/a.rdz");
        assert_eq!(file_uri(r"\\host\share\a.rdz", true), "file://host/share/a.rdz");
    }

    #[test]
    fn other_systems_have_only_their_own_files() {
        for uri in ["file:///a/b.rdz", "file:/a/b.rdz", "FILE://LocalHost/a/b.rdz"] {
            assert_eq!(file_path(uri, false).unwrap(), "/a/b.rdz");
        }
        assert_eq!(file_path("file://host/a/b.rdz", false), None);
    }
}
