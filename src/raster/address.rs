//! Where a raster is, and what to call it.

use std::ffi::CString;
use std::fmt;
use std::path::{Path, PathBuf};

/// A file, a member of an archive, a URL or a variable of a container.
#[derive(Clone, Debug)]
pub struct Address {
    /// What GDAL opens.
    pub(super) path: PathBuf,
    /// What messages and the model say.
    pub(super) shown: String,
    /// The file on this machine that holds it.
    pub container: Option<PathBuf>,
    is_variable: bool,
}

/// A URL without its user name, password and query, which often are credentials. Other text is returned as it is.
pub fn redacted(text: &str) -> String {
    if text.starts_with("/vsicurl?") {
        return "/vsicurl".into();
    }
    let Some((scheme, rest)) = text.split_once("://") else { return text.into() };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let host = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}

fn prefixed(prefix: &str, path: &Path) -> PathBuf {
    let mut joined = std::ffi::OsString::from(prefix);
    joined.push(path);
    joined.into()
}

impl Address {
    pub fn local(path: &Path) -> Self {
        Self { path: path.into(), shown: path.display().to_string(), container: Some(path.into()), is_variable: false }
    }

    /// A URL, or a name that only GDAL understands, such as `/vsizip/a.zip/b.tif` or `NETCDF:"a.nc":b`.
    pub fn special(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let driver = text.split_once(':').map_or("", |parts| parts.0);
        let path = match scheme.to_ascii_lowercase().as_str() {
            "http" | "https" | "ftp" => format!("/vsicurl/{text}"),
            "s3" | "gs" | "az" => format!("/vsi{scheme}/{rest}"),
            _ if text.starts_with("/vsi") => text.into(),
            _ if driver.len() > 2
                && driver.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == b'_') =>
            {
                text.into()
            }
            _ => return None,
        };
        Some(Self {
            path: path.into(),
            shown: redacted(text),
            container: None,
            is_variable: scheme.is_empty() && !text.starts_with("/vsi"),
        })
    }

    fn packing(&self) -> Option<&'static str> {
        match self.file_name().to_ascii_lowercase().rsplit_once('.')? {
            (_, "zip") => Some("/vsizip/"),
            (_, "tar" | "tgz") => Some("/vsitar/"),
            (stem, "gz") => Some(if stem.ends_with(".tar") { "/vsitar/" } else { "/vsigzip/" }),
            _ => None,
        }
    }

    pub fn is_archive(&self) -> bool {
        self.packing().is_some_and(|prefix| prefix != "/vsigzip/")
    }

    /// The inside of an archive or compressed file, if that is what the name says this is.
    pub fn unpacked(&self) -> Option<Self> {
        Some(self.through(self.packing()?))
    }

    pub(super) fn through(&self, prefix: &str) -> Self {
        Self { path: prefixed(prefix, &self.path), ..self.clone() }
    }

    pub fn member(&self, name: &str) -> Self {
        Self { path: self.path.join(name), shown: format!("{}/{name}", self.shown), ..self.clone() }
    }

    /// The same file, opened by another of GDAL's names for a part of it.
    pub(super) fn variable(&self, name: &str) -> Self {
        Self { path: name.into(), is_variable: true, ..self.clone() }
    }

    pub(super) fn is_variable(&self) -> bool {
        self.is_variable
    }

    pub fn file_name(&self) -> &str {
        self.shown.rsplit('/').next().unwrap_or_default()
    }

    pub fn folder(&self) -> &str {
        self.shown.rsplit_once('/').map_or("", |parts| parts.0)
    }

    /// In lower case, and looking past `.gz`.
    pub fn extension(&self) -> String {
        let name = self.file_name().to_ascii_lowercase();
        name.trim_end_matches(".gz").rsplit_once('.').map_or("", |parts| parts.1).into()
    }

    /// The plain file that this is, if it is one.
    pub fn as_file(&self) -> Option<&Path> {
        self.container.as_deref().filter(|container| *container == self.path)
    }

    /// Whether it lies in a stream that can only be decompressed from its start.
    pub(super) fn is_gzipped(&self) -> bool {
        let path = self.path.to_string_lossy().to_ascii_lowercase();
        path.contains("/vsigzip/") || path.contains(".tar.gz/") || path.contains(".tgz/")
    }

    pub(super) fn is_remote(&self) -> bool {
        self.container.is_none()
    }

    pub(super) fn c_path(&self) -> CString {
        CString::new(self.path.as_os_str().as_encoded_bytes()).unwrap_or_default()
    }

    /// GDAL repeats the names that it was given, credentials included.
    pub(super) fn error(&self, cause: impl fmt::Display) -> crate::Error {
        let cause = cause.to_string().replace(&*self.path.to_string_lossy(), self.file_name());
        crate::Error::file(self, cause.split(' ').map(redacted).collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}
