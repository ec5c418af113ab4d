//! A command and the options that it takes. Every job's options are checked here, whichever interface set them.

use super::{OptionSpec, Options};
use crate::error::{Error, Result};

type OptionGroups = &'static [&'static [&'static OptionSpec]];

/// What the interfaces show of a command.
#[non_exhaustive]
pub struct Command {
    /// As it is typed and called.
    pub name: &'static str,
    /// One line on what it does.
    pub about: &'static str,
    /// Command lines that show its use, without the program's name.
    pub examples: &'static [&'static str],
    /// The groups of options that it shares with other commands, and then any others.
    pub(crate) shared_options: OptionGroups,
    pub(crate) more_options: OptionGroups,
}

impl Command {
    /// The options that mean something to it.
    pub fn options(&self) -> impl Iterator<Item = &'static OptionSpec> + use<> {
        self.shared_options.iter().chain(self.more_options).flat_map(|group| group.iter().copied())
    }

    /// The options that only other commands take.
    pub fn foreign_options(&self) -> Vec<&'static OptionSpec> {
        let of_methods = crate::methods::SPECS.iter().flat_map(|spec| spec.command.options());
        let mut foreign: Vec<&OptionSpec> = Vec::new();
        for option in of_methods {
            if !self.options().chain(foreign.iter().copied()).any(|known| known.name == option.name) {
                foreign.push(option);
            }
        }
        foreign
    }

    pub(crate) fn takes(&self, option: &OptionSpec) -> bool {
        self.options().any(|own| own.name == option.name)
    }

    /// Refuses a value out of range, and an option that the command would ignore.
    pub(crate) fn check(&self, options: &Options) -> Result<()> {
        if let Some(foreign) = self.foreign_options().into_iter().find(|option| (option.is_given)(options)) {
            return Err(Error::NotApplicable { option: foreign.name, to: self.name.into() });
        }
        self.check_values(options)
    }

    /// Checks only the command's own options. That suits a step that shares its options with a whole fit.
    pub(crate) fn check_values(&self, options: &Options) -> Result<()> {
        self.options().try_for_each(|option| option.check(options))
    }
}
