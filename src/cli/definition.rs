//! The commands and their arguments, as clap is told them. Help, the man pages and completions all come from here.

use std::path::PathBuf;

use clap::{Arg, ArgAction, value_parser};

use super::help;
use crate::commands::{APPLY, INFO, INVERSE, MERGE};
use crate::methods::SPECS;
use crate::options::{Command, OptionSpec, Takes, common};
use crate::pipeline::method::{Accepts, Inputs, Spec};

/// The commands that are no methods, but take options.
pub const OTHER_COMMANDS: [&Command; 4] = [&APPLY, &INVERSE, &MERGE, &INFO];

pub fn flag_name(option: &str) -> String {
    option.replace('_', "-")
}

/// The British spelling of a name, where it has one.
fn british(name: &str) -> Option<String> {
    name.strip_suffix("ize").map(|stem| format!("{stem}ise"))
}

pub fn definition() -> clap::Command {
    let folder = paths("out", "Write every command's page into this folder instead").long("out").value_name("DIR");
    let shell = Arg::new("shell").required(true).value_parser(value_parser!(clap_complete::Shell));
    clap::Command::new("pcimage")
        .version(env!("CARGO_PKG_VERSION"))
        .about(help::ABOUT)
        .before_help(help::EXAMPLES)
        .after_help(help::CLOSING)
        .override_usage("pcimage <FILE>... [OPTIONS]\n       pcimage <COMMAND> [OPTIONS]")
        .help_template(help::TEMPLATE)
        .max_term_width(120)
        .arg_required_else_help(true)
        .subcommands(SPECS.iter().map(|spec| subcommand(&spec.command, inputs_of_method(spec))))
        .subcommand(subcommand(&APPLY, inputs_of_apply()))
        .subcommand(subcommand(&INVERSE, vec![model(), scores()]))
        .subcommand(subcommand(&MERGE, vec![models()]))
        .subcommand(subcommand(&INFO, vec![scene().required(true)]))
        .subcommand(clap::Command::new("completions").about("Print a shell's completion script").arg(shell))
        .subcommand(clap::Command::new("man").about("Print the man page").arg(only_one(folder)))
}

fn subcommand(command: &Command, inputs: Vec<Arg>) -> clap::Command {
    let switch = |name, help| Arg::new(name).long(name).action(ArgAction::SetTrue).help(help);
    let mut options: Vec<&OptionSpec> = command.options().collect();
    options.sort_by_key(|option| option.topic);
    // Other commands' options are parsed too, so that the library can say that they do not apply.
    let hidden = command.foreign_options().into_iter().map(|option| flag(option).hide(true));
    let heading = if command.examples.len() > 1 { "Examples:" } else { "Example:" };
    let examples: String = command.examples.iter().map(|example| format!("\n  pcimage {example}")).collect();
    clap::Command::new(command.name)
        .aliases(british(command.name))
        .about(command.about)
        .before_help(format!("{heading}{examples}"))
        .help_template(help::TEMPLATE)
        .args_override_self(true)
        .args(inputs)
        .arg(switch("json", "Print model.json in place of the tables"))
        .arg(switch("quiet", "No progress and no notes; with --out, no tables either").short('q'))
        .args(options.into_iter().map(flag))
        .args(hidden)
}

fn flag(option: &OptionSpec) -> Arg {
    let short =
        [(common::OUT.name, 'o'), (common::COMPONENTS.name, 'k')].into_iter().find(|(name, _)| *name == option.name);
    let heading: &'static str = option.topic.into();
    let arg = Arg::new(option.name)
        .long(flag_name(option.name))
        .short(short.map(|(_, letter)| letter))
        .aliases(british(option.name))
        .help(option.help)
        .help_heading(heading);
    match option.takes {
        Takes::Nothing => arg.action(ArgAction::SetTrue),
        // A value such as -9999 or -10,40,5,50 is no flag.
        Takes::Value(placeholder) => arg.value_name(placeholder).allow_hyphen_values(true),
        Takes::Path(placeholder) => arg.value_name(placeholder).value_parser(value_parser!(PathBuf)),
        Takes::Repeated(placeholder) => arg.value_name(placeholder).action(ArgAction::Append),
        Takes::OneOf(words) => arg.value_name("NAME").value_parser(AnyWord(words)),
    }
}

/// Offers some words in help and completions, and leaves it to the library to refuse others: it knows more spellings.
#[derive(Clone)]
struct AnyWord(&'static [&'static str]);

impl clap::builder::TypedValueParser for AnyWord {
    type Value = String;

    fn parse_ref(&self, _: &clap::Command, _: Option<&Arg>, word: &std::ffi::OsStr) -> Result<String, clap::Error> {
        Ok(word.to_string_lossy().into_owned())
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = clap::builder::PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(Into::into)))
    }
}

fn paths(id: &'static str, help: &'static str) -> Arg {
    Arg::new(id)
        .value_name("FILE")
        .num_args(1..)
        .action(ArgAction::Append)
        .value_parser(value_parser!(PathBuf))
        .help(help)
}

fn only_one(paths: Arg) -> Arg {
    paths.num_args(1).action(ArgAction::Set)
}

fn scene() -> Arg {
    paths("inputs", "Band files, a multi-band file, a folder, an archive, a pattern or a URL")
}

fn model() -> Arg {
    only_one(paths("model", "A model.json, or the folder that holds it")).value_name("MODEL").required(true)
}

fn models() -> Arg {
    paths("inputs", "The models, or the folders that hold them").value_name("MODEL").required(true)
}

fn scores() -> Arg {
    paths("inputs", "The scores.tif or scores.csv that the model made").value_name("SCORES").required(true)
}

fn inputs_of_method(spec: &Spec) -> Vec<Arg> {
    let input = match spec.accepts {
        Accepts::Images => scene(),
        _ => scene().help("Band files, a multi-band file, a folder, an archive, a pattern, a URL, or a table"),
    };
    let sets = spec.inputs.named().iter().map(|set| paths(set.name, set.help).long(set.name).required(true));
    let mut inputs: Vec<Arg> = match (spec.inputs, spec.accepts) {
        (Inputs::One, Accepts::Matrices) => vec![input.required_unless_present("matrix")],
        (Inputs::One, _) => vec![input.required(true)],
        (Inputs::TwoOrGroups(_), _) => {
            [input].into_iter().chain(sets.map(|set| set.value_name("FILES|LIST"))).collect()
        }
        (Inputs::Two(_) | Inputs::Paired(_), _) => sets.collect(),
    };
    if spec.accepts == Accepts::Matrices {
        let matrix = paths("matrix", "A covariance or correlation matrix, in place of observations").long("matrix");
        let count = Arg::new("n").long("n").value_name("N").help("The number of observations behind the matrix");
        inputs.push(only_one(matrix).conflicts_with("inputs"));
        inputs.push(count.value_parser(value_parser!(u64).range(2..)).requires("matrix").conflicts_with("inputs"));
    }
    inputs
}

/// A model's sets can be given under the names that its own method has for them.
fn inputs_of_apply() -> Vec<Arg> {
    let mut first = paths("x", "For a model of two sets, the first").long("x").requires("y").conflicts_with("inputs");
    let mut second = paths("y", "And the second").long("y").requires("x");
    let mut target = paths("target", "The scene").long("target").hide(true).conflicts_with_all(["inputs", "x"]);
    for spec in SPECS {
        match spec.inputs {
            Inputs::Two([x, y]) | Inputs::TwoOrGroups([x, y]) if x.name != "x" => {
                first = first.visible_alias(x.name);
                second = second.visible_alias(y.name);
            }
            Inputs::Paired([_, own]) if own.name != "target" => target = target.alias(own.name),
            _ => {}
        }
    }
    vec![model(), scene().required_unless_present_any(["x", "target"]), first, second, target]
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definition_is_consistent() {
        super::definition().debug_assert();
    }
}
