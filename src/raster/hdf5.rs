//! Calls into the HDF5 library that GDAL has loaded, for what GDAL offers no way to do.

use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};

/// HDF5's handle to anything, and the one that stands for its defaults.
type Id = i64;
const DEFAULT: Id = 0;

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
    type SetPrinter = unsafe extern "C" fn(Id, *const c_void, *mut c_void) -> c_int;
    thread_local!(static IS_SILENT: Cell<bool> = const { Cell::new(false) });
    // Only a thread-safe HDF5 has the setting per thread, but any other must not be entered by two threads at once.
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    if IS_SILENT.replace(true) {
        return;
    }
    let _turn = TURN.lock();
    // SAFETY: this is the function's signature since HDF5 1.10, and null stands for no printer.
    unsafe {
        if let Some(set_printer) = function::<SetPrinter>(c"H5Eset_auto2") {
            set_printer(DEFAULT, null(), null_mut());
        }
    }
}
