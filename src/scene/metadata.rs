//! Finding the metadata files beside or above the rasters. Each folder is listed once, and each file read once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::document::Document;
use crate::raster::Address;

/// EnMAP's metadata, the largest, has about 5 MiB.
const MOST_BYTES: u64 = 16 << 20;

/// The endings of metadata files. A folder's other names are not kept, since there can be thousands.
const EXTENSIONS: [&str; 4] = [".TXT", ".XML", ".JSON", ".IMD"];

#[derive(Default)]
pub struct MetadataFiles {
    /// The metadata files of each folder that was looked at.
    folders: RefCell<HashMap<String, Rc<[MetadataFile]>>>,
    /// The files that were read, and whether each was whole.
    read: RefCell<Vec<(Address, bool)>>,
}

struct MetadataFile {
    address: Address,
    upper_case_name: String,
    document: std::cell::OnceCell<Option<Rc<Document>>>,
}

impl MetadataFiles {
    /// The first whole document in a folder whose name, in upper case, is wanted.
    pub fn find(&self, folder: &Address, is_wanted: impl Fn(&str) -> bool) -> Option<Rc<Document>> {
        let files = self.files_in(folder);
        let mut wanted = files.iter().filter(|file| is_wanted(&file.upper_case_name));
        wanted.find_map(|file| file.document.get_or_init(|| self.read(&file.address)).clone())
    }

    /// The files that were read, and whether each was whole.
    pub fn into_read(self) -> Vec<(Address, bool)> {
        self.read.into_inner()
    }

    fn files_in(&self, folder: &Address) -> Rc<[MetadataFile]> {
        let describe = |name: String| {
            let upper_case_name = name.to_ascii_uppercase();
            if name.starts_with('.') || !EXTENSIONS.iter().any(|ending| upper_case_name.ends_with(ending)) {
                return None;
            }
            Some(MetadataFile { address: folder.child(&name), upper_case_name, document: Default::default() })
        };
        let list = || folder.names_inside().into_iter().filter_map(describe).collect();
        self.folders.borrow_mut().entry(folder.to_string()).or_insert_with(list).clone()
    }

    fn read(&self, address: &Address) -> Option<Rc<Document>> {
        let text = address.read_text(MOST_BYTES).ok();
        let document = text.and_then(|text| Document::parse(address.file_name(), &text));
        self.read.borrow_mut().push((address.clone(), document.is_some()));
        document.map(Rc::new)
    }
}
