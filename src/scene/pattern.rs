//! Regular expressions for the names of files and layers.

use std::sync::OnceLock;

use regex_lite::{Captures, Regex};

/// What separates the words of a name.
pub const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];

/// A regular expression that is compiled on its first use, and tried only where a text or a word starts.
///
/// Trying it at every letter of every name would take a good part of the time that a small scene takes in all.
pub struct Pattern {
    source: &'static str,
    /// Every match holds one of these. Where a text holds none, the expression is not even compiled.
    hints: &'static [&'static str],
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self::hinted(&[""], source)
    }

    /// For a pattern that is tried on every file, and can match only where one of `hints` is in the text.
    pub const fn hinted(hints: &'static [&'static str], source: &'static str) -> Self {
        Self { source, hints, compiled: OnceLock::new() }
    }

    fn may_match(&self, text: &str) -> bool {
        self.hints.iter().any(|hint| text.contains(hint))
    }

    fn regex(&self) -> &Regex {
        let compile = || Regex::new(&format!("^(?:{})", self.source)).expect("the patterns in the code are valid");
        self.compiled.get_or_init(compile)
    }

    pub fn starts(&self, text: &str) -> bool {
        self.may_match(text) && self.regex().is_match(text)
    }

    /// Its groups, if the text starts with it.
    pub fn at_start<'a>(&self, text: &'a str) -> Option<Captures<'a>> {
        if self.starts(text) { self.regex().captures(text) } else { None }
    }

    /// Its groups, at the first word that starts with it.
    pub fn at_a_word<'a>(&self, text: &'a str) -> Option<Captures<'a>> {
        if !self.may_match(text) {
            return None;
        }
        word_starts(text).find_map(|start| self.at_start(&text[start..]))
    }
}

/// Where each word of a name starts.
pub fn word_starts(name: &str) -> impl DoubleEndedIterator<Item = usize> {
    std::iter::once(0).chain(name.match_indices(SEPARATORS).map(|(at, _)| at + 1))
}
