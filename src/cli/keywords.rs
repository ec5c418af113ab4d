//! Options given by name, for bindings to other languages.

use clap::Command;

use super::arguments::{checked_options, with_options};
use crate::error::{Error, Result};
use crate::options::Options;

/// Reads a command's options as the command line would: `("standardize", None)`, `("memory", Some("512M"))`.
pub fn options_from_keywords(command: &str, keywords: &[(String, Option<String>)]) -> Result<Options> {
    let word = |(name, value): &(String, Option<String>)| {
        format!("--{}{}", name.replace('_', "-"), value.as_ref().map(|value| format!("={value}")).unwrap_or_default())
    };
    let parser = with_options(Command::new(command.to_owned())).no_binary_name(true).disable_help_flag(true);
    let options =
        parser.try_get_matches_from(keywords.iter().map(word)).and_then(|matches| checked_options(command, &matches));
    options.map_err(|error| {
        Error::Usage(error.to_string().trim_start_matches("error: ").lines().next().unwrap_or_default().into())
    })
}
