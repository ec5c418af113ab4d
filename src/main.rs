//! The `pcimage` command.

fn main() -> std::process::ExitCode {
    pcimage::cli::main(std::env::args_os()).into()
}
