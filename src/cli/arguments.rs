//! The commands and their arguments. Help, the man page and completions all come from here.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

use super::help;
use crate::options::Options;
use crate::raster::redacted;

/// Options by their field names.
const RESULTS: &str = "out overwrite no_report threads memory";
const IMAGES: &str = "format co";
const READING: &str = "nodata mask mask_clouds bounds resolution resampling threads memory";
const CHOOSING: &str = "bands exclude";

/// The options that mean something to a command, by their field names. Any other is refused, since the user counts on it.
pub fn options_of(command: &str) -> Vec<&'static str> {
    let groups: &[&str] = match command {
        "pca" => {
            &[RESULTS, IMAGES, READING, CHOOSING, "components scores denoise stretch standardize solver transpose"]
        }
        "cca" => {
            &[RESULTS, IMAGES, READING, CHOOSING, "components scores stretch standardize solver significance transpose"]
        }
        "mnf" => &[RESULTS, IMAGES, READING, CHOOSING, "components scores denoise stretch"],
        "stretch" => &[RESULTS, IMAGES, READING, CHOOSING, "stretch standardize"],
        "anomaly" => &[RESULTS, IMAGES, READING, CHOOSING, "transpose"],
        "change" => &[RESULTS, IMAGES, READING, CHOOSING, "scores significance"],
        "normalize" => &[RESULTS, IMAGES, READING, CHOOSING],
        "apply" => &[RESULTS, IMAGES, READING, "components scores denoise transpose"],
        "inverse" => &[RESULTS, IMAGES, READING, "components"],
        "merge" => &[RESULTS, "components stretch standardize"],
        "info" => &[READING, CHOOSING, "transpose"],
        "transform" => &[READING, "components transpose"],
        _ => &[],
    };
    groups.iter().flat_map(|group| group.split(' ')).collect()
}

pub struct Request {
    pub command: String,
    pub matches: ArgMatches,
    pub options: Options,
    pub json: bool,
    pub quiet: bool,
}

fn paths(id: &'static str, help: &'static str) -> Arg {
    Arg::new(id)
        .value_name("FILE")
        .num_args(1..)
        .action(ArgAction::Append)
        .value_parser(value_parser!(PathBuf))
        .required(true)
        .help(help)
}

fn scene() -> Arg {
    paths("inputs", "Band files, a multi-band file, a folder, an archive, a pattern or a URL")
}

fn inputs_of(command: &str) -> Vec<Arg> {
    let set = |id, help| paths(id, help).long(id);
    let model = || {
        paths("model", "A model.json, or the folder that holds it")
            .value_name("MODEL")
            .num_args(1)
            .action(ArgAction::Set)
    };
    let matrix = || {
        paths("matrix", "A covariance or correlation matrix, in place of observations")
            .long("matrix")
            .num_args(1)
            .action(ArgAction::Set)
            .required(false)
            .conflicts_with("inputs")
    };
    let n = || {
        Arg::new("n")
            .long("n")
            .value_name("N")
            .value_parser(value_parser!(u64).range(2..))
            .requires("matrix")
            .conflicts_with("inputs")
            .help("The number of observations behind the matrix")
    };
    let table_or_scene = || {
        scene()
            .help("Band files, a multi-band file, a folder, an archive, a pattern, a URL, or a CSV table")
            .required(false)
    };
    match command {
        "pca" => vec![table_or_scene().required_unless_present("matrix"), matrix(), n()],
        "cca" => vec![
            table_or_scene(),
            set("x", "The first set: files or, given an input or --matrix, a list of its columns or bands")
                .value_name("FILES|LIST"),
            set("y", "The second set").value_name("FILES|LIST"),
            matrix(),
            n(),
        ],
        "change" => vec![set("before", "The earlier scene"), set("after", "The later scene")],
        "normalize" => {
            vec![set("reference", "The scene whose units are wanted"), set("target", "The scene to bring into them")]
        }
        "apply" => {
            let first = set("x", "For a model of two sets, the first")
                .visible_alias("before")
                .required(false)
                .requires("y")
                .conflicts_with("inputs");
            let second = set("y", "And the second").visible_alias("after").required(false).requires("x");
            let target = set("target", "For a model of normalize, the scene")
                .required(false)
                .hide(true)
                .conflicts_with_all(["inputs", "x"]);
            vec![model(), scene().required(false).required_unless_present_any(["x", "target"]), first, second, target]
        }
        "inverse" => {
            vec![model(), paths("inputs", "The scores.tif or scores.csv that the model made").value_name("SCORES")]
        }
        "merge" => vec![paths("inputs", "The models, or the folders that hold them").value_name("MODEL")],
        _ => vec![scene()],
    }
}

/// A command with every option, of which those that do not apply are hidden.
pub fn with_options(command: Command) -> Command {
    let (own, shared) =
        (options_of(command.get_name()), command.get_arguments().map(|arg| arg.get_id().clone()).collect::<Vec<_>>());
    let hide_others = |arg: Arg| {
        if own.contains(&arg.get_id().as_str()) || shared.contains(arg.get_id()) { arg } else { arg.hide(true) }
    };
    Options::augment_args(command).mut_args(hide_others).args_override_self(true)
}

/// The options, unless one was given that does not apply.
pub fn checked_options(command: &str, matches: &ArgMatches) -> Result<Options, clap::Error> {
    let (own, all) = (options_of(command), Options::augment_args(Command::new("")));
    let is_misplaced = |arg: &&Arg| {
        !own.contains(&arg.get_id().as_str())
            && matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    match all.get_arguments().find(is_misplaced) {
        Some(arg) => Err(clap::Error::raw(
            ErrorKind::ArgumentConflict,
            format!("--{} does not apply to {command}\n", arg.get_long().unwrap_or_default()),
        )),
        None => Options::from_arg_matches(matches),
    }
}

pub fn definition() -> Command {
    let flag = |id, help| Arg::new(id).long(id).action(ArgAction::SetTrue).help(help);
    let method = |&(name, about, examples): &(&'static str, &'static str, &'static str)| {
        let printing = [
            flag("json", "Print model.json in place of the tables"),
            flag("quiet", "No progress and no notes; with --out, no tables either").short('q'),
        ];
        let command = with_options(Command::new(name).args(inputs_of(name)).args(printing));
        command.about(about).before_help(examples).help_template(help::TEMPLATE)
    };
    let folder = Arg::new("out")
        .long("out")
        .value_name("DIR")
        .value_parser(value_parser!(PathBuf))
        .help("Write every command's page into this folder instead");
    let shell = Arg::new("shell").required(true).value_parser(value_parser!(clap_complete::Shell));
    Command::new("pcimage")
        .version(env!("CARGO_PKG_VERSION"))
        .about(help::ABOUT)
        .before_help(help::EXAMPLES)
        .after_help(help::CLOSING)
        .override_usage("pcimage <FILE>... [OPTIONS]\n       pcimage <COMMAND> [OPTIONS]")
        .help_template(help::TEMPLATE)
        .max_term_width(120)
        .arg_required_else_help(true)
        .subcommands(help::COMMANDS.iter().map(method))
        .mut_subcommand("normalize", |command| command.alias("normalise"))
        .subcommand(Command::new("completions").about("Print a shell's completion script").arg(shell))
        .subcommand(Command::new("man").about("Print the man page").arg(folder))
}

pub fn parse(mut arguments: Vec<OsString>) -> Result<Request, clap::Error> {
    let words = arguments.iter().skip(1).map(|word| redacted(&word.to_string_lossy())).collect::<Vec<_>>();
    let invocation = shlex::try_join(["pcimage"].into_iter().chain(words.iter().map(String::as_str))).ok();
    let definition = definition();
    let is_command = |word: &str| {
        definition.find_subcommand(word).is_some() || ["help", "-h", "--help", "-V", "--version"].contains(&word)
    };
    if words.first().is_some_and(|first| !is_command(first)) {
        // A mistyped command is left for the parser, which suggests the right one.
        let is_typo = |word: &str| {
            word.bytes().all(|c| c.is_ascii_lowercase())
                && !std::path::Path::new(word).exists()
                && words.get(1).is_some_and(|next| !next.starts_with("-o") && next != "--out")
        };
        if !is_typo(&words[0]) {
            arguments.insert(1, "pca".into());
        }
    }
    let (command, matches) =
        definition.try_get_matches_from(arguments)?.remove_subcommand().expect("a command is always named");
    let is_method = help::COMMANDS.iter().any(|known| known.0 == command);
    let options = if is_method { checked_options(&command, &matches)? } else { Options::default() };
    let (json, quiet) = (is_method && matches.get_flag("json"), is_method && matches.get_flag("quiet"));
    Ok(Request { command, matches, options: Options { invocation, ..options }, json, quiet })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definition_is_consistent() {
        super::definition().debug_assert();
    }
}
