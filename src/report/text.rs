//! Sections as plain text.

use std::fmt::{self, Display, Formatter};

use super::tables::{Section, Table};

/// Sections with a blank line between them.
pub struct Printout(pub Vec<Section>);

/// Names come from files, and must not be able to send commands to a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn write_table(out: &mut Formatter, table: &Table) -> fmt::Result {
    let all = || [&table.header].into_iter().chain(&table.rows);
    let widths: Vec<usize> =
        (0..table.header.len()).map(|column| all().map(|row| row[column].chars().count()).max().unwrap_or(0)).collect();
    if !table.title.is_empty() {
        writeln!(out, "{}", table.title)?;
    }
    for row in all() {
        write!(out, "{:1$}", printable(&row[0]), widths[0])?;
        row.iter().zip(&widths).skip(1).try_for_each(|(cell, &width)| write!(out, "  {:>width$}", printable(cell)))?;
        writeln!(out)?;
    }
    if table.more > 0 { writeln!(out, "... and {} more in the model", table.more) } else { Ok(()) }
}

impl Display for Printout {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (index, section) in self.0.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            match section {
                Section::Table(table) => write_table(out, table)?,
                Section::Lines(lines) => lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?,
                Section::Facts(facts) => {
                    let width = facts.iter().map(|fact| fact.0.len()).max().unwrap_or(0);
                    facts.iter().try_for_each(|(topic, fact)| writeln!(out, "{topic:width$}  {}", printable(fact)))?;
                }
            }
        }
        Ok(())
    }
}
