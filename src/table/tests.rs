//! Seeded tests of the parsers on random text.

use std::fmt::Write;

use rand::prelude::*;

use super::split::records;
use super::{Delimiter, HeaderLine, quotes};
use crate::{Error, Input, Options};

fn random_text(random: &mut StdRng, pieces: &[&str], most: usize) -> String {
    (0..random.random_range(0..=most)).map(|_| *pieces.choose(random).unwrap()).collect()
}

fn ours(text: &[u8], delimiter: Delimiter) -> Vec<Vec<String>> {
    records(text, delimiter).iter().map(|record| record.cells().map(String::from).collect()).collect()
}

/// As the csv crate reads a text, with the cells trimmed and without the blank rows.
fn theirs(text: &[u8], delimiter: Delimiter) -> Vec<Vec<String>> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter.byte()).has_headers(false).flexible(true).from_reader(text);
    let trimmed =
        |record: csv::Result<csv::StringRecord>| record.unwrap().iter().map(|cell| cell.trim().into()).collect();
    reader.into_records().map(trimmed).filter(|cells: &Vec<String>| cells.iter().any(|cell| !cell.is_empty())).collect()
}

#[test]
fn the_splitter_equals_the_csv_crate() {
    let mut random = StdRng::seed_from_u64(1);
    let mut rows_compared = 0;
    for _ in 0..3000 {
        let delimiter = *[Delimiter::COMMA, Delimiter::SEMICOLON, Delimiter::TAB].choose(&mut random).unwrap();
        let mut text = Vec::new();
        for _ in 0..random.random_range(1..12) {
            for _ in 0..random.random_range(1..6) {
                if random.random_bool(0.1) {
                    text.extend(b"5\" nail");
                } else {
                    let cell = random_text(&mut random, &["1", "2.5", "é", " ", ",", ";", "\t", "\"", "\n", "\r\n"], 4);
                    quotes::push_cell(&mut text, cell.as_bytes());
                }
                text.push(delimiter.byte());
            }
            text.pop();
            text.extend(["\n", "\r\n", "\r", "\n\n"].choose(&mut random).unwrap().bytes());
        }
        let expected = theirs(&text, delimiter);
        assert_eq!(ours(&text, delimiter), expected, "{:?}", String::from_utf8_lossy(&text));
        rows_compared += expected.len();
    }
    assert!(rows_compared > 10_000);
}

const DEBRIS: [&str; 30] = [
    ",", ",", ";", "\t", " ", "|", "\n", "\n", "\r", "\r\n", "\"", "\"\"", "1", "0", "200", ".", "-", "e", "1e999",
    "NA", "<0.01", "Total", "Mean", "id", "nm", "#", "é", "(", "%", "\u{feff}",
];

/// A text with some stretches replaced by debris.
fn damaged(text: &str, random: &mut StdRng) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.random_range(0..5) {
        let start = random.random_range(0..=bytes.len());
        let longest = *[0, 1, 3, 40].choose(random).unwrap();
        let end = bytes.len().min(start + random.random_range(0..=longest));
        bytes.splice(start..end, random_text(random, &DEBRIS, 3).into_bytes());
    }
    bytes
}

/// Runs a PCA of damaged copies of some texts. Each has to be read or refused, and many of both.
fn assert_damage_is_survived(texts: &[String], is_matrix: bool) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.csv");
    let mut random = StdRng::seed_from_u64(2);
    let mut read = 0;
    let mut refused = 0;
    for _ in 0..2500 {
        let bytes = match random.random_bool(0.1) {
            true => random_text(&mut random, &DEBRIS, 40).into_bytes(),
            false => damaged(texts.choose(&mut random).unwrap(), &mut random),
        };
        std::fs::write(&path, &bytes).unwrap();
        let mut options = Options { threads: Some(1), memory: Some(1 << 28), ..Options::default() };
        let input = if is_matrix {
            Input::Matrix { path: path.clone(), n: None }
        } else {
            let headers = [None, None, None, Some(HeaderLine::None), Some(HeaderLine::Number(2))];
            options.header = *headers.choose(&mut random).unwrap();
            options.footer = *[None, None, None, Some(0), Some(2)].choose(&mut random).unwrap();
            options.transpose = random.random_bool(0.2);
            path.clone().into()
        };
        let shown = String::from_utf8_lossy(&bytes);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| crate::pca(input, &options)));
        match outcome.unwrap_or_else(|_| panic!("{shown:?}")) {
            Ok(model) => {
                assert!(model.covariance.iter().flatten().all(|value| value.is_finite()), "{shown:?}");
                read += 1;
            }
            Err(Error::File { .. } | Error::Data(_)) => refused += 1,
            Err(other) => panic!("{other}: {shown:?}"),
        }
    }
    assert!(read > 250 && refused > 250, "{read} read, and {refused} refused");
}

#[test]
fn damaged_tables_are_read_or_refused() {
    let mut plain = String::from("Title\nid,name,400,500,600\n,,nm,nm,nm\n");
    for row in 1..10 {
        writeln!(plain, "{row},\"a, {row}\",{}.5,{},0.{}", row * 7 % 5, row * row, row * 3).unwrap();
    }
    plain.push_str(",Total,24.5,285,2.88\nSource: here\n");
    let continental = plain.replace(',', ";").replace('.', ",");
    assert_damage_is_survived(&[plain.replace(',', " "), continental, plain, "1,2\n4,3\n7,9\n".into()], false);
}

#[test]
fn damaged_matrices_are_read_or_refused() {
    let texts =
        ["5,2,0\n2,6,2\n0,2,7\n", "Exams\n  a b c\na 5\nb 2 6\nc 0 2 7\n", ";1;2;3\n1;1;0,5;0,2\n2;;1;0,3\n3;;;1\n"];
    assert_damage_is_survived(&texts.map(String::from), true);
}

#[test]
fn every_row_of_an_ordinary_table_is_an_observation() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ordinary.csv");
    let mut random = StdRng::seed_from_u64(3);
    for _ in 0..1000 {
        let rows = random.random_range(8..40);
        let columns = random.random_range(2..7);
        let decimals = random.random_range(0..3);
        let spread = *[3.0, 30.0, 3000.0].choose(&mut random).unwrap();
        let level = *[-0.5, 0.0, 5.0].choose(&mut random).unwrap() * spread;
        let mut text = ["a", "b", "c", "d", "e", "f"][..columns].join(",");
        for _ in 0..rows {
            let cell = |_| format!("{:.decimals$}", level + spread * random.random::<f64>());
            write!(text, "\n{}", (0..columns).map(cell).collect::<Vec<_>>().join(",")).unwrap();
        }
        std::fs::write(&path, &text).unwrap();
        let options = Options { threads: Some(1), memory: Some(1 << 28), ..Options::default() };
        let model = crate::pca(path.clone(), &options).unwrap_or_else(|error| panic!("{error}: {text}"));
        assert_eq!((model.n, model.bands.len()), (Some(rows), columns), "{text}");
    }
}
