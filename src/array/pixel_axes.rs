//! Which dimensions of a labelled array hold its pixels. Unlike a file's cube, an array may be a table of observations.

use crate::axes::{Axes, AxisSource, BandAxis, Dimension, Role};
use crate::error::{Result, refuse};
use crate::message::{Message, message};

/// The dimensions of an array that are not its bands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PixelAxes {
    /// The places of the rows and the columns, or of the observations alone.
    pub axes: Vec<usize>,
    /// A line for the printout, if the shape had to tell.
    pub decision: Option<Message>,
}

impl PixelAxes {
    /// Goes by the rule of [`Axes::find`]. One of several variables needs no band axis, since it can be one band.
    pub fn find(dimensions: &[Dimension], chosen: Option<BandAxis>, is_one_of_several: bool) -> Result<Self> {
        let roles: Vec<Role> = dimensions.iter().map(Dimension::role).collect();
        let is_named_as_image = roles.contains(&Role::Rows) && roles.contains(&Role::Columns);
        let may_be_image = is_one_of_several && !roles.contains(&Role::Bands);
        let observations = |axis: usize| Ok(Self { axes: vec![axis], decision: None });
        match (dimensions, chosen) {
            ([_], None) if is_one_of_several => observations(0),
            ([] | [_], _) => refuse!(usage: "an array needs a dimension of bands, and one or two of pixels"),
            ([_, _], Some(BandAxis::Middle)) => refuse!(usage: [band_axis] " cannot be the middle of two dimensions"),
            ([_, _], Some(BandAxis::First)) => observations(1),
            ([_, _], Some(BandAxis::Last)) => observations(0),
            ([first, _], None) if !is_named_as_image && !may_be_image => {
                let has_bands_last = roles[1] == Role::Bands && (roles[0] != Role::Bands || is_time(first));
                observations(if has_bands_last { 0 } else { 1 })
            }
            _ => Self::of_image(dimensions, chosen),
        }
    }

    fn of_image(dimensions: &[Dimension], chosen: Option<BandAxis>) -> Result<Self> {
        let Some(found) = Axes::find(dimensions, chosen, None) else {
            let names: Vec<&str> = dimensions.iter().map(|dimension| dimension.name.as_str()).collect();
            let names = names.join(", ");
            refuse!(usage: "no two of the dimensions {names} are rows and columns; " [band_axis] " says where the bands are");
        };
        let [rows, columns] = [found.rows, found.columns].map(|axis| &dimensions[axis].name);
        let decision = (found.source == AxisSource::Shape).then(
            || message!("By the shape, {rows} and {columns} are the rows and columns (" [band_axis] " overrides that)"),
        );
        Ok(Self { axes: vec![found.rows, found.columns], decision })
    }
}

/// Beside bands, times are the observations.
fn is_time(dimension: &Dimension) -> bool {
    dimension.axis == "T" || dimension.name == "time"
}
