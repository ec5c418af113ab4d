//! Bringing what an earlier release saved up to today's format. A solution upgrades itself, in its method's module.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Applied, Model, Run, UsedBand};

/// Format 1 left to be guessed what format 2 states.
pub fn from_format_1(model: &mut Model<()>) {
    let run = &mut model.run;
    run.is_image = run.grid.is_some() || model.bands.iter().any(|band| band.file.is_some());
    if applied_a_model(run) {
        run.applied = Some(Applied { bands: model.bands.iter().map(UsedBand::from).collect(), skipped: Vec::new() });
    }
}

/// Format 1 tells only by the command.
pub fn applied_a_model(run: &Run) -> bool {
    ["apply", "inverse"].contains(&run.command.as_str())
}

/// Format 1 recorded no sizes of its outputs. These are all the names that it gave them.
pub fn is_format_1_output(name: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let stems = r"(PC|MNF|U|V)\d+|scores|denoised|restored|stretched|anomaly|change|chi2|normalized|report";
        Regex::new(&format!(r"^({stems})(\.[A-Za-z0-9]+)+$")).expect("a valid pattern")
    });
    PATTERN.is_match(name)
}
