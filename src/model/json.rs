//! A model as JSON, and the checks that a loaded one is whole.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::ser::Formatter;

use super::{FORMAT, Method, Model};
use crate::error::{Error, Result};

impl Model {
    /// The text of `model.json`. Every number reads back exactly.
    pub fn to_json(&self) -> String {
        let mut text = Vec::new();
        self.write_json(&mut text).expect("a vector takes any bytes");
        String::from_utf8(text).expect("JSON is UTF-8")
    }

    /// As [`Self::to_json`], without holding the text.
    pub fn write_json(&self, writer: impl Write) -> io::Result<()> {
        let mut writer = io::BufWriter::with_capacity(1 << 16, writer);
        self.serialize(&mut serde_json::Serializer::with_formatter(&mut writer, OneItemPerLine::default()))?;
        writer.write_all(b"\n")?;
        writer.flush()
    }

    /// Reads the text of `model.json`. A model that is damaged or from a later format is refused.
    pub fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u64,
        }
        let damaged = |cause: &dyn std::fmt::Display| Error::Data(format!("not a whole pcimage model: {cause}").into());
        let text = text.trim_start_matches('\u{feff}');
        let Header { format } = serde_json::from_str(text).map_err(|cause| damaged(&cause))?;
        if format > u64::from(FORMAT) {
            return Err(Error::Data(
                format!("the model has format {format}, and this release reads up to format {FORMAT}; upgrade pcimage")
                    .into(),
            ));
        }
        let model: Self = serde_json::from_str(text).map_err(|cause| damaged(&cause))?;
        model.flaw().map_or(Ok(model), |flaw| Err(damaged(&flaw)))
    }

    pub(crate) fn covariance_flaw(&self) -> Option<&'static str> {
        let bands = self.bands.len();
        let square = self.covariance.len() == bands && self.covariance.iter().all(|row| row.len() == bands);
        let symmetric = || (0..bands).all(|i| (0..i).all(|j| self.covariance[i][j] == self.covariance[j][i]));
        first_failed([
            (square, "the covariance does not have one row and column per band"),
            (!square || symmetric(), "the covariance is not symmetric"),
            (!square || (0..bands).all(|i| self.covariance[i][i] >= 0.0), "the covariance has a negative variance"),
        ])
    }

    /// The first way in which the parts do not fit each other.
    fn flaw(&self) -> Option<&'static str> {
        let bands = self.bands.len();
        let (p, two_sets) = (self.x_count.unwrap_or(0), self.method.has_two_sets());
        let q = bands.saturating_sub(p);
        let ordered = |stretch: &[f64; 2]| stretch[0] <= stretch[1];
        let checks = [
            (self.format > 0, "its format is 0"),
            (bands > 0, "it has no bands"),
            (self.bands.iter().all(|band| band.variance >= 0.0), "a band has a negative variance"),
            (two_sets == self.x_count.is_some() && (!two_sets || p > 0 && q > 0), "x_count does not fit the bands"),
            (two_sets || (1..=bands).contains(&self.components.len()), "the components are missing"),
            (self.method != Method::Pca || self.components.len() == bands, "a component is missing"),
            (!two_sets || (1..=p.min(q)).contains(&self.pairs.len()), "the pairs are missing"),
            (
                self.components.iter().all(|c| c.coefficients.len() == bands && c.correlations.len() == bands),
                "a component does not have one coefficient and one correlation per band",
            ),
            (
                self.components.iter().all(|c| c.variance >= 0.0 && ordered(&c.stretch)),
                "a component has a negative variance or a reversed stretch",
            ),
            (
                self.pairs.iter().all(|pair| {
                    let x =
                        [&pair.x_coefficients, &pair.x_standardized, &pair.x_correlations, &pair.x_cross_correlations];
                    let y =
                        [&pair.y_coefficients, &pair.y_standardized, &pair.y_correlations, &pair.y_cross_correlations];
                    x.iter().all(|list| list.len() == p) && y.iter().all(|list| list.len() == q)
                }),
                "a pair does not have one coefficient per band",
            ),
            (
                self.pairs.iter().all(|pair| (0.0..=1.0).contains(&pair.correlation)),
                "a correlation is not within 0 to 1",
            ),
            (
                self.method != Method::Stretch
                    || self.channels.len() == 3 && self.channels.iter().all(|c| c.coefficients.len() == bands),
                "the three channels are missing",
            ),
            (
                self.method != Method::Change
                    || self.change.as_ref().is_some_and(|c| {
                        c.flat.as_ref().is_none_or(|flat| flat.len() == bands)
                            && c.significance > 0.0
                            && c.significance < 1.0
                    }) && self.pairs.iter().all(|pair| pair.mad_variance > Some(0.0)),
                "the change section is missing or out of range",
            ),
            (self.method != Method::Normalize || self.lines.len() == p && p == q, "there is not one line per band"),
            (
                self.reading
                    .fill
                    .iter()
                    .all(|fill| !fill.bands.is_empty() && fill.bands.iter().all(|&band| band < bands)),
                "a fill names a band that is not there",
            ),
        ];
        self.covariance_flaw().or(first_failed(checks))
    }
}

fn first_failed<const N: usize>(checks: [(bool, &'static str); N]) -> Option<&'static str> {
    checks.into_iter().find(|check| !check.0).map(|check| check.1)
}

/// Breaks lines in the two outer levels only, so that a row of a matrix or a component is one line.
#[derive(Default)]
struct OneItemPerLine {
    depth: usize,
    has_items: bool,
}

impl OneItemPerLine {
    fn open(&mut self, writer: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        (self.depth, self.has_items) = (self.depth + 1, false);
        writer.write_all(bracket)
    }

    fn item(&mut self, writer: &mut (impl Write + ?Sized), first: bool) -> io::Result<()> {
        self.has_items = true;
        let separator: &[u8] = match self.depth {
            1 => b",\n  ",
            2 => b",\n    ",
            _ if first => return Ok(()),
            _ => b", ",
        };
        writer.write_all(&separator[usize::from(first)..])
    }

    fn close(&mut self, writer: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        if self.has_items && self.depth <= 2 {
            writer.write_all(&b"\n  "[..2 * self.depth - 1])?;
        }
        (self.depth, self.has_items) = (self.depth - 1, true);
        writer.write_all(bracket)
    }
}

impl Formatter for OneItemPerLine {
    fn begin_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open(writer, b"[")
    }

    fn end_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.close(writer, b"]")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        self.item(writer, first)
    }

    fn begin_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open(writer, b"{")
    }

    fn end_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.close(writer, b"}")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        self.item(writer, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(b": ")
    }
}
