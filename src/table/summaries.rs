//! Finding the rows that are no observations: totals and means anywhere, and the statistics and notes of a footer.
//!
//! A walk down the table finds those that follow their rows, and a walk up finds those that head them.

use super::body::{Body, RowPlace};
use super::walk::{SetAside, Walk};
use crate::error::{Error, Result};
use crate::message::{Message, message};
use crate::words::{counted, listed, shortened};

/// A table of up to this many bytes is looked through whole. Of a longer one, the first and last rows show whether
/// that is needed.
const SHORT_TABLE: u64 = 1 << 20;

/// How many labels a decision quotes, and how much of each.
const QUOTED_LABELS: usize = 4;
const QUOTED_LENGTH: usize = 30;

/// Leaves the footer out of the body, and returns the summaries that lie between observations.
/// `footer` is the number of rows that the user gave.
pub fn pass_over(
    body: &mut Body,
    numeric: &[usize],
    footer: Option<usize>,
    decisions: &mut Vec<Message>,
) -> Result<Vec<RowPlace>> {
    body.drop_last_rows(footer.unwrap_or(0))?;
    if footer == Some(0) {
        return Ok(Vec::new());
    }
    let is_long = blocks_to_look_at(body).len() < body.index.blocks();
    let mut walk = Walk::down(body, numeric, is_long)?;
    if is_long && walk.saw_sign_of_summary() {
        walk = Walk::down(body, numeric, false)?;
    }
    if footer.is_some() {
        walk.return_pending();
    } else if let Some(total) = walk.total_near_end() {
        let after = walk.rows_after_summary();
        let cause = message!(
            "it sums up the rows above, but more follow; " [footer = after + 1] " leaves them out with it, and "
            [footer = 0] " keeps every row"
        );
        return Err(body.text.error_at(total.offset, cause));
    }
    if let Some(place) = walk.doubt {
        return Err(unclear_row(body, place));
    }
    if !walk.pending.is_empty() {
        body.drop_last_rows(walk.pending.len())?;
    }
    if !is_long || walk.first_stands_out() {
        let leading = leading_summaries(body, numeric, &walk)?;
        walk.summaries.extend(leading);
        walk.summaries.sort_by_key(|row| row.place);
    }

    if !walk.summaries.is_empty() {
        let (rows, labels) = (counted(walk.summaries.len(), "row"), quoted(&walk.summaries));
        decisions.push(message!("Passed over {rows} of totals or means: {labels} (" [footer = 0] " keeps every row)"));
    }
    if !walk.pending.is_empty() {
        let labels = quoted(&walk.pending);
        decisions.push(message!("Passed over below the table: {labels} (" [footer = 0] " keeps every row)"));
    }
    Ok(walk.summaries.into_iter().map(|row| row.place).collect())
}

/// The summaries that stand above their rows. A table that has such summaries starts with one.
fn leading_summaries(body: &Body, numeric: &[usize], down: &Walk) -> Result<Vec<SetAside>> {
    let mut up = Walk::up(body, numeric, &down.summaries)?;
    if up.pending.iter().any(SetAside::is_proved) {
        up.return_pending();
    } else {
        let labelled = up.pending.iter().rfind(|row| row.is_labelled_as_summary());
        up.doubt = down.opening_total.or(labelled.map(|row| row.place));
        up.summaries.clear();
    }
    match up.doubt {
        Some(place) => Err(unclear_row(body, place)),
        None => Ok(up.summaries),
    }
}

fn unclear_row(body: &Body, place: RowPlace) -> Error {
    let cause = message!(
        "it could be a total or a statistic of other rows, or an observation; delete all such rows, or keep every row with "
            [footer = 0]
    );
    body.text.error_at(place.offset, cause)
}

/// Every block of a short table, and the ends of a long one.
pub fn blocks_to_look_at(body: &Body) -> Vec<usize> {
    let blocks = body.index.blocks();
    if body.index.length() <= SHORT_TABLE || blocks <= 3 {
        (0..blocks).collect()
    } else {
        vec![0, blocks - 2, blocks - 1]
    }
}

fn quoted(rows: &[SetAside]) -> String {
    let quote = |row: &SetAside| match row.label.as_str() {
        "" => "a row without a label".into(),
        label => format!("{:?}", shortened(label, QUOTED_LENGTH)),
    };
    listed(rows.iter().map(quote), QUOTED_LABELS)
}
