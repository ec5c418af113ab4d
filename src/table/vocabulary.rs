//! The words by which people mark a table's parts: label columns, rows of units, wavelengths and summaries.

/// A list with spaces between its entries. An entry of several words has underscores between them.
struct Words(&'static str);

impl Words {
    fn contains(&self, entry: &str) -> bool {
        self.0.split(' ').any(|own| own == entry)
    }
}

/// Whole numbers under one of these names tell observations apart, and measure nothing.
const LABEL_NAMES: Words = Words(
    "case category cluster date datetime day doy fold group index idx jahr month nr obs observation plot rep \
     replicate row rownames sample site specimen station subj subject target week year yr zip",
);

/// The same, also as the last word of a name such as `land cover class`.
const LABEL_ENDINGS: Words = Words(
    "class classvalue code fid fips geoid gid id identifier ids label labels objectid oid pointid postcode \
     timestamp uid zipcode",
);

/// The same, unless the column only says with 0 or 1 whether somebody is one.
const MEMBER_NAMES: Words = Words(
    "animal candidate client customer employee individual interviewee member participant patient person player \
     proband pupil respondent student teilnehmer user volunteer",
);

/// These are labels only before one of the [`NUMBER_WORDS`], as in `Order No`. `Leaf number` is a count.
const NUMBERED_NAMES: Words =
    Words("account batch household invoice item lot order phone record roll run serial ticket trial");

const NUMBER_WORDS: [&str; 6] = ["no", "nr", "num", "number", "id", "code"];

/// Further names of a column of text labels.
const TEXT_LABEL_NAMES: Words = Words("band city country item name names region species spectrum state time variable");

const WAVELENGTH_WORDS: Words = Words(
    "fwhm lambda nanometers nanometres micrometers micrometres microns wavelength wavelengths wavenumber \
     wavenumbers wellenlänge wl wvl λ",
);

const UNITS: Words = Words(
    "- a c cm cm2 cm3 count counts d day days db deg degc degrees dn eur f ft g h ha hours hpa hz in inches j \
     k kcal kg kj km km2 kpa kw kwh l lb lbs m m2 m3 mbar meters metres mg min ml mm mol mpa ms mv n nm ntu pa \
     percent ppb ppm ppt psu s sec t um unitless usd v w y year years yr µg µm μg μm $ € £",
);

/// A unit such as `mg/L` is no longer than this.
const LONGEST_UNIT: usize = 12;

/// A row under one of these labels sums up others.
const SUMMARY_LABELS: Words = Words(
    "average averages avg durchschnitt gesamt grand_mean grand_total insgesamt mean means median mittelwert \
     moyenne promedio somme st_dev standard_deviation standard_error standardabweichung std_dev std_deviation \
     std_error stddev stdev subtotal sum suma summe totaal total totale totals variance écart_type \
     всего итого 合计 合計 总计 平均",
);

/// Of those, the ones that are also a grade between good and poor.
const GRADES: Words = Words("average avg durchschnitt moyenne promedio");

/// These may too, but `Max` is also a name and `SD` a state.
const POSSIBLE_SUMMARY_WORDS: Words =
    Words("all count cv max maximum media min minimum mode n overall q1 q3 range s_d sd se sem std var");

/// The words of a name in lower case, without anything in brackets. `plotID` and `plot_id` both give `plot` and `id`.
fn words(name: &str) -> Vec<String> {
    let name = name.split(['(', '[']).find(|part| !part.is_empty()).unwrap_or_default();
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if letter.is_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// Whether whole numbers under this name are labels.
pub fn names_identifiers(name: &str) -> bool {
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        // In capitals it is nitric oxide.
        ["no"] => !name.starts_with("NO"),
        [name] if LABEL_NAMES.contains(name) => true,
        ["id" | "fid" | "timestamp", ..] | ["system", "index"] | ["time", "stamp"] | ["unix", "time"] => true,
        [_] | [_, _] if names_numbering(&words.concat()) => true,
        [.., last] => LABEL_ENDINGS.contains(last),
        [] => false,
    }
}

/// Whether a name without its spaces is one such as `studentno` or `sampleid`.
fn names_numbering(name: &str) -> bool {
    let mut nouns = NUMBER_WORDS.iter().filter_map(|ending| name.strip_suffix(ending));
    nouns.any(|noun| [LABEL_NAMES, MEMBER_NAMES, NUMBERED_NAMES].iter().any(|names| names.contains(noun)))
}

/// Whether this is a name such as `participant`, for those whom a table observes.
pub fn names_members(name: &str) -> bool {
    MEMBER_NAMES.contains(&words(name).join("_"))
}

/// Whether this is what a column of labels of any kind is commonly called.
pub fn names_labels(name: &str) -> bool {
    let is_bare = name.chars().all(char::is_alphabetic);
    is_bare && (names_identifiers(name) || names_members(name) || TEXT_LABEL_NAMES.contains(&name.to_lowercase()))
}

/// Whether the numbers under this name are positions in a spectrum.
pub fn names_wavelengths(name: &str) -> bool {
    let is_unit = ["nm", "um", "µm", "μm", "cm-1"].contains(&name.trim_matches(['(', ')', '[', ']']));
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        [word] | [word, "nm" | "um" | "µm" | "μm"] | ["center" | "centre" | "central", word] => {
            is_unit || WAVELENGTH_WORDS.contains(word)
        }
        _ => is_unit,
    }
}

pub fn is_unit(cell: &str) -> bool {
    let is_compound = cell.chars().count() <= LONGEST_UNIT && cell.contains(['/', '%', '°', '^', '²', '³', '‰']);
    is_compound || cell.starts_with(['(', '[']) || UNITS.contains(&cell.to_lowercase())
}

/// How surely a label says that its row sums up others.
#[derive(Clone, Copy, PartialEq)]
pub enum SummaryHint {
    None,
    /// Only if its values bear it out.
    Possible,
    Plain,
}

pub fn summary_hint(label: &str) -> SummaryHint {
    let words = words(label);
    let phrase = words.join("_");
    if SUMMARY_LABELS.contains(&phrase) {
        SummaryHint::Plain
    } else if POSSIBLE_SUMMARY_WORDS.contains(&phrase)
        || label.ends_with('%')
        || words.iter().any(|word| SUMMARY_LABELS.contains(word))
    {
        SummaryHint::Possible
    } else {
        SummaryHint::None
    }
}

pub fn is_grade(label: &str) -> bool {
    GRADES.contains(&words(label).join("_"))
}

/// Whether a cell starts a note such as `Source: a school` or `* estimated`.
pub fn is_remark(cell: &str) -> bool {
    cell.starts_with(['#', '*']) || cell.ends_with(':') || cell.contains(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_and_measurements() {
        for name in ["ID", "PassengerId", "plot_id", "Sample No.", "FID_1", "Year", "LC class", "No", "system:index"] {
            assert!(names_identifiers(name), "{name}");
        }
        for name in ["acid", "cases", "NO", "NO (ppb)", "visits per year", "years", "quality index", "sample size", ""]
        {
            assert!(!names_identifiers(name), "{name}");
        }
    }
}
