//! From a request to the library, and from its answer to the screen.

use std::io::{self, Write};
use std::path::PathBuf;

use super::arguments::{Request, definition};
use crate::error::{Error, Result};
use crate::model::{Band, Model};
use crate::pipeline::{self, Info, Input, Sets};
use crate::report::{Printout, account};
use crate::words::listed;

pub enum Answer {
    Model(Box<Model>),
    Info(Box<Info>),
    Text(Vec<u8>),
}

pub fn run(Request { command, matches, options, .. }: &Request) -> Result<Answer> {
    let paths = |id: &str| {
        matches.try_get_many::<PathBuf>(id).ok().flatten().into_iter().flatten().cloned().collect::<Vec<_>>()
    };
    let input = || match paths("matrix").pop() {
        Some(path) => Input::Matrix { path, n: matches.get_one("n").copied() },
        None => Input::Paths(paths("inputs")),
    };
    let list = |id| {
        paths(id)
            .iter()
            .flat_map(|item| {
                item.to_string_lossy().split(',').filter(|item| !item.is_empty()).map(String::from).collect::<Vec<_>>()
            })
            .collect()
    };
    let model = || Model::load(&paths("model")[0]);
    let model = match command.as_str() {
        "pca" => pipeline::pca(input(), options),
        "cca" if paths("inputs").is_empty() && paths("matrix").is_empty() => {
            pipeline::cca(Sets::Separate(paths("x").into(), paths("y").into()), options)
        }
        "cca" => pipeline::cca(Sets::Groups { input: input(), x: list("x"), y: list("y") }, options),
        "mnf" => pipeline::mnf(input(), options),
        "stretch" => pipeline::stretch(input(), options),
        "anomaly" => pipeline::anomaly(input(), options),
        "change" => pipeline::change(paths("before"), paths("after"), options),
        "normalize" => pipeline::normalize(paths("reference"), paths("target"), options),
        "apply" if paths("x").is_empty() => {
            pipeline::apply(&model()?, [paths("inputs"), paths("target")].concat(), options)
        }
        "apply" => pipeline::apply_pair(&model()?, paths("x"), paths("y"), options),
        "inverse" => pipeline::inverse(&model()?, input(), options),
        "merge" => pipeline::merge(paths("inputs").iter().map(Model::load), options),
        "info" => return Ok(Answer::Info(Box::new(pipeline::info(input(), options)?))),
        "completions" => return Ok(Answer::Text(completions(*matches.get_one("shell").expect("it is required")))),
        _ => return man_pages(matches.get_one("out")).map(Answer::Text).map_err(Error::io("the man pages")),
    };
    Ok(Answer::Model(Box::new(model?)))
}

fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    // With no command named, the arguments are those of pca.
    let definition = definition();
    let pca: Vec<_> =
        definition.find_subcommand("pca").into_iter().flat_map(clap::Command::get_arguments).cloned().collect();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition.args(pca), "pcimage", &mut script);
    script
}

/// The main page, or with a folder nothing, and every command's page in that.
fn man_pages(folder: Option<&PathBuf>) -> io::Result<Vec<u8>> {
    // A man page has no place for text before the usage.
    let with_examples = |command: clap::Command| {
        let examples = command.get_before_help().cloned().unwrap_or_default().to_string().replace('\n', "\n\n");
        command.after_long_help(examples)
    };
    let (definition, mut page) =
        (with_examples(definition().disable_help_subcommand(true)).mut_subcommands(with_examples), Vec::new());
    match folder {
        Some(folder) => std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(definition, folder))?,
        None => clap_mangen::Man::new(definition).render(&mut page)?,
    }
    Ok(page)
}

impl Answer {
    pub fn print(&self, Request { options, json, quiet, .. }: &Request) -> io::Result<()> {
        let mut out = io::BufWriter::new(io::stdout().lock());
        match self {
            Self::Text(text) => out.write_all(text)?,
            Self::Info(info) if *json => {
                let band = |band: &Band| serde_json::json!({"name": band.name, "file": band.file, "band": band.band, "wavelength": band.description.wavelength});
                let bands: Vec<_> = info.bands.iter().map(band).collect();
                writeln!(
                    out,
                    "{:#}",
                    serde_json::json!({"bands": bands, "skipped": info.skipped, "grid": info.run.grid, "decisions": info.run.decisions})
                )?;
            }
            Self::Info(info) => {
                write!(out, "{}", Printout(vec![account(&info.bands, None, &info.skipped, &info.run, 24)]))?
            }
            Self::Model(model) => {
                for note in model.run.notes.iter().filter(|_| !quiet) {
                    let _ = writeln!(io::stderr(), "note: {}", note.replace(char::is_control, " "));
                }
                match &options.out {
                    _ if *json => model.write_json(&mut out)?,
                    None => write!(out, "{model}")?,
                    Some(_) if *quiet => {}
                    Some(folder) => {
                        let names = model
                            .outputs
                            .iter()
                            .map(String::as_str)
                            .filter(|name| !name.ends_with(".aux.xml"))
                            .chain(["model.json"]);
                        let (images, others): (Vec<_>, Vec<_>) = names.partition(|name| {
                            name.trim_start_matches(char::is_uppercase).starts_with(|c: char| c.is_ascii_digit())
                        });
                        let names = (!images.is_empty())
                            .then(|| listed(&images, 6))
                            .into_iter()
                            .chain(others.into_iter().map(String::from));
                        write!(out, "{model}\nWrote {} in {}\n", listed(names, usize::MAX), folder.display())?;
                    }
                }
            }
        }
        out.flush()
    }
}
