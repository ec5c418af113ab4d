//! From the words of a command line to a command, its inputs and its options.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use clap::ArgMatches;
use clap::parser::ValueSource;
use regex_lite::Regex;

use super::definition::{OTHER_COMMANDS, definition};
use crate::error::Result;
use crate::methods::{Pca, SPECS};
use crate::options::{Options, Takes};
use crate::pipeline::method::Method;
use crate::raster::redacted;
use crate::stream::Watcher;

/// What runs when no command is named.
pub const DEFAULT_COMMAND: &str = Pca::SPEC.command.name;

pub struct Request {
    pub command: String,
    pub matches: ArgMatches,
    /// The command line as a report may show it.
    invocation: Option<String>,
}

pub fn parse(mut arguments: Vec<OsString>) -> Result<Request, clap::Error> {
    let words: Vec<String> = arguments.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let shown: Vec<String> = words.iter().map(|word| without_folders(&redacted(word))).collect();
    let invocation = shlex::try_join(["pcimage"].into_iter().chain(shown.iter().map(String::as_str))).ok();
    let definition = definition();
    if starts_with_an_input(&words, &definition) {
        arguments.insert(1, DEFAULT_COMMAND.into());
    }
    let (command, matches) =
        definition.try_get_matches_from(arguments)?.remove_subcommand().expect("a command is always named");
    Ok(Request { command, matches, invocation })
}

/// False for a command, and for what looks like a mistyped one: the parser suggests the right spelling of that.
fn starts_with_an_input(words: &[String], definition: &clap::Command) -> bool {
    let Some(first) = words.first() else { return false };
    if definition.find_subcommand(first).is_some()
        || ["help", "-h", "--help", "-V", "--version"].contains(&first.as_str())
    {
        return false;
    }
    let is_plain_word = first.bytes().all(|letter| letter.is_ascii_lowercase()) && !Path::new(first).exists();
    let has_inputs_after_it = words.get(1).is_some_and(|next| !next.starts_with("-o") && next != "--out");
    !(is_plain_word && has_inputs_after_it)
}

/// Cuts an absolute path down to its last name. A report is handed on, and should not tell where files are kept.
fn without_folders(word: &str) -> String {
    // A path starts a word, or follows `--out=`, `-o`, `NETCDF:"` and the like. After `https:` comes a host.
    static FOLDERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(^|^-o|[="{]|:|file://)/[^/"]+/([^"]*/)?([^/"]+)"#).expect("a valid pattern"));
    if word.contains('/') { FOLDERS.replace_all(word, "$1.../$3").into_owned() } else { word.into() }
}

impl Request {
    pub fn is_on(&self, switch: &str) -> bool {
        matches!(self.matches.try_get_one(switch), Ok(Some(true)))
    }

    /// The paths given for an argument; none if the command has no such argument.
    pub fn paths(&self, id: &str) -> Vec<PathBuf> {
        self.matches.try_get_many(id).ok().flatten().into_iter().flatten().cloned().collect()
    }

    pub fn options(&self, watcher: Arc<dyn Watcher>) -> Result<Options> {
        let mut options = Options {
            watcher: Some(watcher),
            invocation: self.invocation.clone(),
            spelling: Some(super::flag_spelling),
            ..Options::default()
        };
        let mut commands = SPECS.iter().map(|spec| &spec.command).chain(OTHER_COMMANDS);
        let Some(command) = commands.find(|command| command.name == self.command) else { return Ok(options) };
        for option in command.options().chain(command.foreign_options()) {
            if self.matches.value_source(option.name) != Some(ValueSource::CommandLine) {
                continue;
            }
            if option.takes == Takes::Nothing {
                option.set(&mut options, "".as_ref())?;
            } else {
                for value in self.matches.get_raw(option.name).into_iter().flatten() {
                    option.set(&mut options, value)?;
                }
            }
        }
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_absolute_paths_lose_their_folders() {
        for (word, shown) in [
            ("/home/me/my scenes/B1.tif", ".../B1.tif"),
            ("--out=/home/me/pcs/", "--out=.../pcs/"),
            ("-o/home/me/pcs", "-o.../pcs"),
            (r#"NETCDF:"/data/me/a.nc":z"#, r#"NETCDF:".../a.nc":z"#),
            ("/vsizip//home/me/a.zip/b.tif", ".../b.tif"),
            ("scene/june/B1.tif", "scene/june/B1.tif"),
            ("https://example.org/scenes/a.tif", "https://example.org/scenes/a.tif"),
        ] {
            assert_eq!(super::without_folders(word), shown);
        }
    }
}
