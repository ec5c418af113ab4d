//! The `pcimage` command.

fn main() {
    let status = pcimage::cli::main(std::env::args_os());
    // All is written and flushed. Tearing down GDAL's hundred libraries would be a twentieth of a small job.
    signal_hook::low_level::exit(status.into());
}
