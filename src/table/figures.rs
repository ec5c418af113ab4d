//! Running statistics of a table's columns, and whether a row holds one of them.

/// A sum may be off by this share, since the figures that it was made from were rounded afterwards.
const SUM_TOLERANCE: f64 = 0.002;

/// An ordinary row agrees with a statistic less often than this, or the agreement shows nothing.
const COINCIDENCE: f64 = 1e-4;

/// Fewer cells than this add up to a later row too easily.
const LEAST_SUMMED_CELLS: usize = 8;

/// In fewer columns than this, a running sum meets a large row too easily.
const LEAST_SUMMED_COLUMNS: usize = 3;

/// A number as a table prints it.
#[derive(Clone, Copy)]
pub struct Printed {
    pub value: f64,
    /// Half a unit of its last digit.
    pub rounding: f64,
}

impl Printed {
    /// A statistic of rounded values is itself a little off, hence more than its own rounding.
    fn tolerance(self) -> f64 {
        1.5 * self.rounding + 1e-9 * self.value.abs()
    }
}

/// Of the numbers of one column in some rows.
#[derive(Clone, Copy)]
pub struct Figures {
    pub count: usize,
    sum: f64,
    sum_of_squares: f64,
    least: f64,
    greatest: f64,
}

impl Default for Figures {
    fn default() -> Self {
        Self { count: 0, sum: 0.0, sum_of_squares: 0.0, least: f64::INFINITY, greatest: f64::NEG_INFINITY }
    }
}

impl Figures {
    fn of(value: f64) -> Self {
        Self { count: 1, sum: value, sum_of_squares: value * value, least: value, greatest: value }
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.sum_of_squares += other.sum_of_squares;
        self.least = self.least.min(other.least);
        self.greatest = self.greatest.max(other.greatest);
    }

    fn mean(self) -> f64 {
        self.sum / self.count as f64
    }

    fn variance(self) -> f64 {
        (self.sum_of_squares - self.sum * self.mean()).max(0.0) / (self.count as f64 - 1.0)
    }

    fn deviation(self) -> f64 {
        self.variance().sqrt()
    }

    fn population_deviation(self) -> f64 {
        (self.variance() * (1.0 - 1.0 / self.count as f64)).sqrt()
    }

    fn standard_error(self) -> f64 {
        (self.variance() / self.count as f64).sqrt()
    }

    /// Whether a value is over twice as large as any of these, as their sum would be.
    fn is_dwarfed_by(self, value: f64) -> bool {
        self.count > 2 && value.abs() > 2.0 * self.greatest.max(-self.least)
    }

    fn sums_to(self, number: Printed) -> bool {
        self.count > 1 && (number.value - self.sum).abs() <= number.rounding + SUM_TOLERANCE * self.sum.abs()
    }
}

/// The [`Figures`] of each column of numbers.
#[derive(Clone)]
pub struct RowFigures {
    pub rows: usize,
    columns: Vec<Figures>,
}

impl RowFigures {
    pub fn new(columns: usize) -> Self {
        Self { rows: 0, columns: vec![Figures::default(); columns] }
    }

    pub fn add(&mut self, row: &[Option<Printed>]) {
        self.rows += 1;
        for (figures, number) in self.columns.iter_mut().zip(row) {
            if let Some(number) = number {
                figures.merge(Figures::of(number.value));
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        for (figures, &more) in self.columns.iter_mut().zip(&other.columns) {
            figures.merge(more);
        }
    }

    pub fn clear(&mut self) {
        self.rows = 0;
        self.columns.fill(Figures::default());
    }

    fn beside(&self, row: &[Option<Printed>]) -> impl Iterator<Item = (Figures, Printed)> {
        self.columns.iter().zip(row).filter_map(|(&figures, &number)| Some((figures, number?)))
    }

    /// A row of totals may hold a rate or an identifier too, so most of its numbers are enough.
    fn holds_for_most(&self, row: &[Option<Printed>], test: impl Fn(Figures, Printed) -> bool) -> bool {
        let passed = self.beside(row).filter(|&(figures, number)| test(figures, number)).count();
        2 * passed > self.beside(row).count()
    }

    pub fn are_dwarfed_by(&self, row: &[Option<Printed>]) -> bool {
        self.holds_for_most(row, |figures, number| figures.is_dwarfed_by(number.value))
    }

    pub fn sum_to(&self, row: &[Option<Printed>]) -> bool {
        self.holds_for_most(row, Figures::sums_to)
    }

    /// Whether a row holds the sums, in a way that small counts do not by chance.
    pub fn plainly_sum_to(&self, row: &[Option<Printed>]) -> bool {
        let is_sum = |figures: Figures, number: Printed| figures.sums_to(number) && figures.is_dwarfed_by(number.value);
        let has_evidence = self.beside(row).count() * self.rows >= LEAST_SUMMED_CELLS;
        has_evidence && self.holds_for_most(row, is_sum)
    }

    /// Whether a row holds the sums in every column, to the digits that it shows.
    pub fn exactly_sum_to(&self, row: &[Option<Printed>]) -> bool {
        self.agree_with(row, |figures| figures.sum)
            && self.beside(row).count() >= LEAST_SUMMED_COLUMNS
            && self.plainly_sum_to(row)
    }

    fn agree_with(&self, row: &[Option<Printed>], statistic: fn(Figures) -> f64) -> bool {
        let agrees =
            |(figures, number): (Figures, Printed)| (number.value - statistic(figures)).abs() <= number.tolerance();
        self.rows > 1 && self.beside(row).next().is_some() && self.beside(row).all(agrees)
    }

    pub fn average_to(&self, row: &[Option<Printed>]) -> bool {
        self.agree_with(row, Figures::mean)
    }

    pub fn plainly_average_to(&self, row: &[Option<Printed>]) -> bool {
        self.plainly_agree_with(row, Figures::mean)
    }

    pub fn plainly_deviate_by(&self, row: &[Option<Printed>]) -> bool {
        self.plainly_agree_with(row, Figures::deviation)
    }

    /// Whether a row holds a statistic, to more digits than an ordinary row would by chance.
    fn plainly_agree_with(&self, row: &[Option<Printed>], statistic: fn(Figures) -> f64) -> bool {
        // Most of a sparse column is zero, and so is its rounded mean.
        let telling = self.beside(row).filter(|(_, number)| number.value != 0.0);
        let chances = telling.map(|(figures, number)| (2.0 * number.tolerance() / figures.deviation()).min(1.0));
        self.rows > 2 && self.agree_with(row, statistic) && chances.product::<f64>() < COINCIDENCE
    }

    /// Whether a row holds any of the statistics that people write under a table.
    pub fn are_described_by(&self, row: &[Option<Printed>]) -> bool {
        let statistics: [fn(Figures) -> f64; 8] = [
            Figures::mean,
            Figures::variance,
            Figures::deviation,
            Figures::population_deviation,
            Figures::standard_error,
            |figures| figures.least,
            |figures| figures.greatest,
            |figures| figures.count as f64,
        ];
        self.sum_to(row) || statistics.into_iter().any(|statistic| self.agree_with(row, statistic))
    }
}
