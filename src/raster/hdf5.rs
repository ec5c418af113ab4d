//! Calls into the HDF5 library that GDAL has loaded, for what GDAL offers no way to do.

use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// HDF5's handle to anything, and the one that stands for its defaults.
type Id = i64;
const DEFAULT: Id = 0;

thread_local!(static IS_SILENT: Cell<bool> = const { Cell::new(false) });

/// Finds a function among the libraries that GDAL links, or else among those of its plugins.
///
/// # Safety
/// `F` is the type of that function.
unsafe fn function<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: the name is a C string.
    let find = |library| Some(unsafe { libc::dlsym(library, name.as_ptr()) }).filter(|address| !address.is_null());
    let address =
        find(libc::RTLD_DEFAULT).or_else(|| ["netCDF", "HDF5"].into_iter().filter_map(plugin).find_map(find))?;
    // SAFETY: promised by the caller.
    Some(unsafe { std::mem::transmute_copy(&address) })
}

/// Loads a driver that is packaged apart from GDAL, as conda's are. It stays loaded, as it does when GDAL loads it.
fn plugin(driver: &str) -> Option<*mut c_void> {
    // SAFETY: `Dl_info` is plain data, and on success `dladdr` points its name at a C string of the loader's.
    let gdal = unsafe {
        let mut library: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(gdal_sys::GDALAllRegister as *const c_void, &raw mut library) == 0 {
            return None;
        }
        Path::new(OsStr::from_bytes(CStr::from_ptr(library.dli_fname).to_bytes()))
    };
    let path = gdal.with_file_name(format!("gdalplugins/gdal_{driver}.{}", std::env::consts::DLL_EXTENSION));
    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    // SAFETY: the path is a C string, and names a library that GDAL itself would load.
    Some(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) }).filter(|library| !library.is_null())
}

/// Stops HDF5 from printing on this thread. netCDF probes for attributes that are often absent, and silences the
/// errors only on the thread that first used it.
pub fn silence() {
    if !IS_SILENT.get() {
        drop(take_turn());
    }
}

/// Keeps other threads out of HDF5 and netCDF, which are not always built to be entered by two at once.
/// It also does what [`silence`] does.
pub fn take_turn() -> MutexGuard<'static, ()> {
    type SetPrinter = unsafe extern "C" fn(Id, *const c_void, *mut c_void) -> c_int;
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    if !IS_SILENT.replace(true) {
        // SAFETY: this is the function's signature since HDF5 1.10, and null stands for no printer.
        unsafe { function::<SetPrinter>(c"H5Eset_auto2").map(|set_printer| set_printer(DEFAULT, null(), null_mut())) };
    }
    turn
}

/// Has `open` open a netCDF file with almost no cache. Each chunk is asked for only once, and the usual cache takes
/// 16 MB or more for every variable of every file.
pub fn with_small_netcdf_cache<T>(open: impl FnOnce() -> T) -> T {
    type Get = unsafe extern "C" fn(*mut usize, *mut usize, *mut f32) -> c_int;
    type Set = unsafe extern "C" fn(usize, usize, f32) -> c_int;
    const BYTES: usize = 64 << 10;
    // SAFETY: these are the functions' signatures, and the pointers are to locals.
    unsafe {
        let Some((get, set)) = function::<Get>(c"nc_get_chunk_cache").zip(function::<Set>(c"nc_set_chunk_cache"))
        else {
            return open();
        };
        let (mut bytes, mut slots, mut preemption) = (0, 0, 0.0);
        get(&raw mut bytes, &raw mut slots, &raw mut preemption);
        set(BYTES, slots, preemption);
        let opened = open();
        set(bytes, slots, preemption);
        opened
    }
}

/// HDF5's handle to a file that GDAL has open. It is valid while the caller holds the turn and GDAL's dataset.
#[derive(Clone, Copy)]
pub struct OpenFile(Id);

impl OpenFile {
    /// `path` is what GDAL opened it by.
    pub fn find(path: &CStr) -> Option<Self> {
        const ALL_OBJECTS: u32 = 0x1F;
        const FILES: u32 = 1;
        // SAFETY: these are the functions' signatures since HDF5 1.10, and each buffer is as long as is stated.
        unsafe {
            let count = function::<unsafe extern "C" fn(Id, u32) -> isize>(c"H5Fget_obj_count")?;
            let list = function::<unsafe extern "C" fn(Id, u32, usize, *mut Id) -> isize>(c"H5Fget_obj_ids")?;
            let get_name = function::<unsafe extern "C" fn(Id, *mut u8, usize) -> isize>(c"H5Fget_name")?;
            let mut files = vec![0; usize::try_from(count(ALL_OBJECTS.into(), FILES)).ok()?];
            list(ALL_OBJECTS.into(), FILES, files.len(), files.as_mut_ptr());
            let mut name = vec![0; path.count_bytes() + 1];
            let has_path = |&file: &Id| {
                get_name(file, name.as_mut_ptr(), name.len()) == path.count_bytes() as isize
                    && name == path.to_bytes_with_nul()
            };
            files.into_iter().find(has_path).map(Self)
        }
    }

    pub fn has_attribute(self, dataset: &str, attribute: &CStr) -> bool {
        type Exists = unsafe extern "C" fn(Id, *const c_char, *const c_char, Id) -> c_int;
        let dataset = CString::new(dataset).unwrap_or_default();
        // SAFETY: this is the function's signature, and the names are C strings.
        unsafe {
            function::<Exists>(c"H5Aexists_by_name")
                .is_some_and(|exists| exists(self.0, dataset.as_ptr(), attribute.as_ptr(), DEFAULT) > 0)
        }
    }

    /// The shape of a dataset's chunks, if it has any.
    pub fn chunk_shape(self, dataset: &str) -> Option<Vec<usize>> {
        const MOST_DIMENSIONS: usize = 32;
        let dataset = CString::new(dataset).ok()?;
        let mut shape = [0u64; MOST_DIMENSIONS];
        // SAFETY: these are the functions' signatures. Each fails cleanly on the handle of a failed call.
        let dimensions = unsafe {
            let open = function::<unsafe extern "C" fn(Id, *const c_char, Id) -> Id>(c"H5Dopen2")?;
            let get_properties = function::<unsafe extern "C" fn(Id) -> Id>(c"H5Dget_create_plist")?;
            let get_chunk = function::<unsafe extern "C" fn(Id, c_int, *mut u64) -> c_int>(c"H5Pget_chunk")?;
            let release = function::<unsafe extern "C" fn(Id) -> c_int>(c"H5Idec_ref")?;

            let dataset = open(self.0, dataset.as_ptr(), DEFAULT);
            let properties = get_properties(dataset);
            let dimensions = get_chunk(properties, MOST_DIMENSIONS as c_int, shape.as_mut_ptr());
            release(properties);
            release(dataset);
            dimensions
        };
        Some(shape.get(..usize::try_from(dimensions).ok()?)?.iter().map(|&side| side as usize).collect())
    }
}
