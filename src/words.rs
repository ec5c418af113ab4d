//! Small pieces of English and of number formatting that messages, tables and the report share.

/// "1 band", "1,200 bands".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// With commas between the thousands.
pub fn grouped(count: u64) -> String {
    thousands::Separable::separate_with_commas(&count)
}

/// "a, b, c", or with more than `most` items "a, b, ... z".
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let items: Vec<T> = items.into_iter().collect();
    let join = |items: &[T]| items.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() <= most {
        join(&items)
    } else {
        format!("{}, ... {}", join(&items[..most - 1]), join(&items[items.len() - 1..]))
    }
}

/// Two decimals, as textbooks print them, and more where a small value needs them.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1.0..1e12 => format!("{value:.2}"),
        size @ 1e-4..1.0 => format!("{value:.*}", (3.0 - size.log10().floor()) as usize),
        _ => format!("{value:.3e}"),
    }
}

/// A fixed number of decimals, and never "-0.00".
pub fn fixed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    if text.contains(|c| ('1'..='9').contains(&c)) { text } else { text.replace('-', "") }
}

/// A p-value.
pub fn probability(value: f64) -> String {
    match value {
        ..1e-99 => "< 1e-99".into(),
        ..1e-4 => format!("{value:.1e}"),
        _ => format!("{value:.4}"),
    }
}

/// Cuts the middle out of a long name.
pub fn shortened(name: &str, most: usize) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= most {
        return name.into();
    }
    let (head, tail) = ((most - 3) / 2, letters.len() - (most - 3).div_ceil(2));
    letters[..head].iter().chain(&['.'; 3]).chain(&letters[tail..]).collect()
}

/// Shortens names with `shorten`, to `most` letters or as few more as keep different names different.
pub fn shortened_apart<T>(items: &[T], most: usize, shorten: impl Fn(&T, usize) -> String) -> Vec<String> {
    let at_length = |length: usize| items.iter().map(|item| shorten(item, length)).collect::<Vec<_>>();
    let distinct = |names: &[String]| names.iter().collect::<std::collections::HashSet<_>>().len();
    let wanted = distinct(&at_length(usize::MAX));
    let fitting = (most..=2 * most).map(at_length).find(|names| distinct(names) >= wanted);
    // Long names that differ only in their middle are told apart by their places.
    fitting.unwrap_or_else(|| at_length(most).iter().zip(1..).map(|(name, place)| format!("{name} #{place}")).collect())
}

/// One decimal and a percent sign.
pub fn percent(value: f64) -> String {
    format!("{value:.1}%")
}
