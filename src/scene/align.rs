//! Choosing the grid that all bands are brought onto, and placing each file on it.

use crate::error::{Error, Result, refuse};
use crate::options::{Options, Resolution};
use crate::raster::{Grid, Raster, Resampling};
use crate::window::Window;

const MOST_PIXELS: u128 = 1 << 40;
/// Grids that differ by less than this part of a pixel are the same.
const TOLERANCE: f64 = 0.01;
/// Settles on which side a pixel's centre falls when it lies on an edge.
pub const NUDGE: f64 = 1e-6;

/// How a file's pixels become the grid's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// They are the grid's, which starts at this column and row of the file.
    Shifted(usize, usize),
    /// The file's coordinate is `origin + step * the grid's`, along each axis.
    Scaled { origin: [f64; 2], step: [f64; 2], average: bool },
    /// `step` is about how many of the file's pixels span one of the grid's.
    Warped { step: [f64; 2], method: Resampling },
}

pub struct Frame {
    pub grid: Grid,
    /// Whether some band has ground that the others lack.
    pub cropped: bool,
    /// The input whose grid was chosen.
    reference: Grid,
    reference_name: String,
}

/// `to`'s pixel coordinates as `origin + step * from's`, if the grids differ by no more than that.
fn scaling(from: &Grid, to: &Grid) -> Option<([f64; 2], [f64; 2])> {
    let (width, height) = (from.width as f64, from.height as f64);
    let corners = from.crs.agrees_with(&to.crs).then(|| from.locate(to, &[[0.0, 0.0], [width, 0.0], [0.0, height]]))?;
    let (origin, right, down) = (corners[0], corners[1], corners[2]);
    let step = [(right[0] - origin[0]) / width, (down[1] - origin[1]) / height];
    let upright = (right[1] - origin[1]).abs() < TOLERANCE && (down[0] - origin[0]).abs() < TOLERANCE;
    (upright && step[0] > 0.0 && step[1] > 0.0).then_some((origin, step))
}

fn has_same_pixels(grid: &Grid, step: [f64; 2]) -> bool {
    (step[0] - 1.0).abs() * (grid.width as f64) < TOLERANCE && (step[1] - 1.0).abs() * (grid.height as f64) < TOLERANCE
}

fn is_whole(origin: [f64; 2]) -> bool {
    origin.iter().all(|at| (at - at.round()).abs() < TOLERANCE)
}

/// Points around a window, in order.
pub fn outline(window: Window) -> Vec<[f64; 2]> {
    let [left, top, right, bottom] =
        [window.x, window.y, window.x + window.width, window.y + window.height].map(|edge| edge as f64);
    let corners = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
    let side = |ends: &[[f64; 2]]| {
        (0..8)
            .map(|at| [0, 1].map(|axis| ends[0][axis] + (ends[1][axis] - ends[0][axis]) * f64::from(at) / 8.0))
            .collect::<Vec<_>>()
    };
    corners.windows(2).flat_map(side).collect()
}

/// The least and greatest coordinate along each axis.
pub fn extent(points: &[[f64; 2]]) -> [[f64; 2]; 2] {
    [0, 1].map(|axis| {
        points.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], point| {
            [low.min(point[axis]), high.max(point[axis])]
        })
    })
}

/// The pixels whose centres lie within the extent of some points.
fn centres_within(points: &[[f64; 2]]) -> Window {
    let [columns, rows] =
        extent(points).map(|range| range.map(|edge| (edge - 0.5 - NUDGE).ceil().clamp(0.0, 1e15) as usize));
    Window::spanning(columns[0]..columns[1], rows[0]..rows[1])
}

fn area(polygon: &[[f64; 2]]) -> f64 {
    let sides = polygon.iter().zip(polygon.iter().cycle().skip(1));
    sides.map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>().abs() / 2.0
}

fn holds(grid: &Grid, [x, y]: [f64; 2]) -> bool {
    (-TOLERANCE..=grid.width as f64 + TOLERANCE).contains(&x)
        && (-TOLERANCE..=grid.height as f64 + TOLERANCE).contains(&y)
}

/// Whether control points put the middle of one raster outside the other.
fn are_far_apart(a: &Grid, b: &Grid) -> bool {
    let middle = [a.width as f64 / 2.0, a.height as f64 / 2.0];
    a.roughly_placed().zip(b.roughly_placed()).is_some_and(|(a, b)| !holds(&b, a.locate(&b, &[middle])[0]))
}

/// How many of `to`'s pixels span one of `from`'s, at the middle of `from`.
fn local_step(from: &Grid, to: &Grid) -> [f64; 2] {
    let (x, y) = (from.width as f64 / 2.0, from.height as f64 / 2.0);
    let at = from.locate(to, &[[x, y], [x + 1.0, y], [x, y + 1.0]]);
    [1, 2]
        .map(|next| (at[next][0] - at[0][0]).hypot(at[next][1] - at[0][1]))
        .map(|step| if step.is_normal() { step } else { 1.0 })
}

/// Of the grids that bands share, pixel for pixel, the one that the options ask for.
fn reference<'a>(rasters: &[&'a Raster], resolution: Option<Resolution>) -> &'a Raster {
    let mut votes: Vec<(&Raster, usize)> = Vec::new();
    for &raster in rasters.iter().filter(|raster| raster.grid.is_placed) {
        let shares = |(other, _): &&mut (&Raster, usize)| {
            std::ptr::eq(raster, *other)
                || scaling(&raster.grid, &other.grid)
                    .is_some_and(|(origin, step)| has_same_pixels(&raster.grid, step) && is_whole(origin))
        };
        match votes.iter_mut().find(shares) {
            Some(vote) => vote.1 += 1,
            None => votes.push((raster, 1)),
        }
    }
    let rank = |(raster, count): &(&Raster, usize)| {
        let step = local_step(&raster.grid, &votes[0].0.grid);
        // In steps of 2%, so that the same pixel size in another projection is a tie.
        let (size, count) = (((step[0] * step[1]).ln() * 25.0).round() as i64, *count as i64);
        match resolution {
            Some(Resolution::Finest) => (size, -count),
            Some(Resolution::Coarsest) => (-size, -count),
            _ => (-count, size),
        }
    };
    let unplaced = || rasters.iter().find(|raster| raster.grid.is_georeferenced()).unwrap_or(&rasters[0]);
    votes.iter().min_by_key(|vote| rank(vote)).map_or_else(|| *unplaced(), |vote| vote.0)
}

impl Frame {
    /// `rasters` has one entry per band in use.
    pub fn choose(rasters: &[&Raster], options: &Options) -> Result<Self> {
        let chosen = reference(rasters, options.resolution);
        let mut grid = chosen.grid.clone();
        if let Some(Resolution::Size(size)) = options.resolution {
            let scale = grid.placement.pixel_size().map(|side| size / side);
            let count = |pixels: usize, scale: f64| (pixels as f64 / scale - 0.5 - NUDGE).ceil().min(1e15) as usize;
            grid = grid.derived([0.0; 2], scale, count(grid.width, scale[0]), count(grid.height, scale[1]));
            if grid.width.min(grid.height) == 0 {
                refuse!(usage: "--resolution {size} is larger than the scene, which has {}", chosen.grid.summary());
            }
        }
        let mut frame =
            Self { grid, cropped: false, reference: chosen.grid.clone(), reference_name: chosen.address.to_string() };
        let mut distinct = rasters.to_vec();
        distinct.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let mut common = frame.common_window(&distinct, options.bounds.is_none())?;
        frame.cropped = common != frame.grid.window();
        if let Some(bounds) = options.bounds {
            let [left, bottom, right, top] = bounds.0;
            let corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
                .map(|corner| frame.grid.placement.undo(corner));
            let covered =
                extent(&outline(common).into_iter().map(|pixel| frame.grid.placement.apply(pixel)).collect::<Vec<_>>());
            common = common.overlap(centres_within(&corners));
            if common.width.min(common.height) == 0 {
                let [[left, right], [bottom, top]] = covered;
                refuse!(
                    "--bounds holds no pixel of the scene, which covers {left},{bottom},{right},{top} in its own coordinates"
                );
            }
        }
        if common.width as u128 * common.height as u128 > MOST_PIXELS
            || common.width.max(common.height) > i32::MAX as usize
        {
            let cause = format!(
                "{} x {} pixels is past the limit of 2^40; pick a part with --bounds",
                common.width, common.height
            );
            return Err(Error::file(&chosen.address, cause));
        }
        frame.grid = frame.grid.cropped(common);
        Ok(frame)
    }

    /// The pixels whose centres can lie in every raster. `strict` refuses an overlap of under half the smallest.
    fn common_window(&self, rasters: &[&Raster], strict: bool) -> Result<Window> {
        let (mut common, mut smallest, mut tightest) = (self.grid.window(), f64::INFINITY, (f64::INFINITY, rasters[0]));
        let mut askew = Vec::new();
        for &raster in rasters {
            let own = self.grid_of(raster)?;
            // The outline of a far larger raster may have no place in this projection, and is not needed.
            let covers_all =
                self.grid.locate(own, &outline(self.grid.window())).into_iter().all(|point| holds(own, point));
            let edge =
                if covers_all { outline(self.grid.window()) } else { own.locate(&self.grid, &outline(own.window())) };
            let shared = centres_within(&edge).overlap(self.grid.window());
            (common, smallest) = (common.overlap(shared), smallest.min(area(&edge)));
            if shared.width as f64 * (shared.height as f64) < tightest.0 {
                tightest = (shared.width as f64 * shared.height as f64, raster);
            }
            askew.extend((!covers_all && scaling(&self.grid, own).is_none()).then_some(own));
        }
        // The outline of a rotated or reprojected raster does not fill its box, so that share is measured on a lattice.
        let along = |start: usize, length: usize, at: usize| start as f64 + length as f64 * (at as f64 + 0.5) / 32.0;
        let mut points: Vec<_> = (0..1024)
            .map(|at| [along(common.x, common.width, at % 32), along(common.y, common.height, at / 32)])
            .collect();
        for own in askew {
            let mut located = self.grid.locate(own, &points).into_iter();
            points.retain(|_| located.next().is_some_and(|point| holds(own, point)));
        }
        let share = common.width as f64 * common.height as f64 * (points.len() as f64 / 1024.0) / smallest;
        if share == 0.0 || strict && share < 0.5 {
            refuse!(
                "{} and {} overlap in only {:.0}% of the smallest input, so they look like neighbouring scenes and not like bands of one. \
                 Run each by itself and pool them with `pcimage merge`, or pick the overlap with --bounds",
                self.reference_name,
                tightest.1.address,
                (100.0 * share).floor()
            );
        }
        Ok(common)
    }

    /// A raster without georeferencing can only be taken to lie pixel on pixel.
    pub fn grid_of<'a>(&'a self, raster: &'a Raster) -> Result<&'a Grid> {
        let (own, reference) = (&raster.grid, &self.reference);
        match (own.is_placed && reference.is_placed, own.window() == reference.window()) {
            (true, _) => Ok(own),
            (_, true) if own.has_control_of(reference) || !are_far_apart(own, reference) => Ok(reference),
            (_, true) => refuse!(
                "by their control points, {} and {} overlap too little to be bands of one scene; run each by itself and pool them with `pcimage merge`",
                self.reference_name,
                raster.address
            ),
            _ => refuse!(
                "{} has {} x {} pixels and {} has {} x {}; without georeferencing, rasters of different sizes cannot be aligned",
                raster.address,
                own.width,
                own.height,
                self.reference_name,
                reference.width,
                reference.height
            ),
        }
    }

    /// With no method given: the mean when shrinking, and the nearest pixel otherwise.
    pub fn place(&self, own: &Grid, method: Option<Resampling>) -> Placement {
        let scaled = scaling(&self.grid, own);
        let step = scaled.map_or_else(|| local_step(&self.grid, own), |scaled| scaled.1);
        let method =
            method.unwrap_or(if step[0].max(step[1]) > 1.02 { Resampling::Average } else { Resampling::Nearest });
        let Some((origin, _)) = scaled else { return Placement::Warped { step, method } };
        let [x, y] = origin.map(|at| (at + 0.5 + NUDGE).floor());
        let inside = holds(own, [x, y]) && holds(own, [x + self.grid.width as f64, y + self.grid.height as f64]);
        match method {
            _ if inside && has_same_pixels(&self.grid, step) && (is_whole(origin) || method == Resampling::Nearest) => {
                Placement::Shifted(x as usize, y as usize)
            }
            Resampling::Nearest | Resampling::Average => {
                Placement::Scaled { origin, step, average: method == Resampling::Average }
            }
            _ => Placement::Warped { step, method },
        }
    }
}
