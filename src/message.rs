//! Sentences that mention options, without knowing how an interface spells them.
//!
//! The option that Rust and Python call `mask_clouds` is `--mask-clouds` on the command line. So the library keeps each
//! mention apart from the text around it, and the interface that shows the sentence supplies a [`Spelling`].

use std::fmt;

/// An option that a [`Message`] mentions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// Its name, as a field of [`Options`](crate::Options).
    pub name: &'static str,
    /// The value to give it, if the message suggests one.
    pub value: Option<String>,
}

/// How an interface writes an option.
pub type Spelling = fn(&Mention) -> String;

/// The library's own spelling: `` `mask_clouds` ``, or `` `memory` set to 300M ``.
pub(crate) fn field_spelling(mention: &Mention) -> String {
    match &mention.value {
        Some(value) => format!("`{}` set to {value}", mention.name),
        None => format!("`{}`", mention.name),
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Option(Mention),
}

/// The words of an error, a note or a decision. As [`Display`](fmt::Display), it names options by their fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(Vec<Part>);

impl Message {
    /// A mention of an option, and nothing else.
    pub(crate) fn option(name: &'static str, value: Option<String>) -> Self {
        Self(vec![Part::Option(Mention { name, value })])
    }

    /// This message, and then another.
    #[must_use]
    pub(crate) fn and(mut self, rest: impl Into<Self>) -> Self {
        self.0.extend(rest.into().0);
        self
    }

    /// The options that it mentions.
    pub fn options(&self) -> impl Iterator<Item = &Mention> {
        self.0.iter().filter_map(|part| match part {
            Part::Option(mention) => Some(mention),
            Part::Text(_) => None,
        })
    }

    /// The text, with its options as an interface writes them.
    pub fn spelled(&self, spelling: Spelling) -> String {
        let spell = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Option(mention) => spelling(mention),
        };
        self.0.iter().map(spell).collect()
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.spelled(field_spelling))
    }
}

/// Builds a [`Message`]. It takes the arguments of `format!`, or else any number of these parts, with no commas:
///
/// | Part | Meaning |
/// |---|---|
/// | `"{count} bands"` | Text, which may capture variables |
/// | `[bands]` | An option |
/// | `[nodata = "none"]` | An option with a value |
/// | `{cause}` | Another message |
macro_rules! message {
    (@part $text:literal) => { format!($text) };
    (@part [$name:ident]) => { $crate::Message::option(stringify!($name), None) };
    (@part [$name:ident = $value:expr]) => { $crate::Message::option(stringify!($name), Some($value.to_string())) };
    (@part {$message:expr}) => { $message };
    ($text:literal $(, $argument:expr)* $(,)?) => { $crate::Message::from(format!($text $(, $argument)*)) };
    ($($part:tt)+) => { $crate::Message::default()$(.and($crate::message::message!(@part $part)))+ };
}
pub(crate) use message;

#[cfg(test)]
mod tests {
    #[test]
    fn only_mentions_are_spelled() {
        let file = "--odd `bands`.tif";
        let message = message!("{file} has fill; " [nodata = "none"] " keeps it, and " [mask_clouds] " does not");
        assert_eq!(
            message.to_string(),
            "--odd `bands`.tif has fill; `nodata` set to none keeps it, and `mask_clouds` does not"
        );
        assert_eq!(
            message.spelled(|mention| mention.name.to_uppercase()),
            "--odd `bands`.tif has fill; NODATA keeps it, and MASK_CLOUDS does not"
        );
    }
}
