//! The table splitter beside the csv crate, which it replaces: `make bench-kernels`.

use std::convert::Infallible;
use std::fmt::Write;

use divan::counter::BytesCount;
use divan::{Bencher, black_box};
use pcimage::Delimiter;
use pcimage::kernels::for_each_row;
use rand::prelude::*;

fn main() {
    divan::main();
}

const KINDS: [&str; 2] = ["numbers", "quoted labels"];

/// One block of a table: 8,192 rows of eight numbers.
fn block(kind: &str) -> String {
    let mut random = StdRng::seed_from_u64(1);
    let mut text = String::new();
    for row in 0..8192 {
        if kind == "quoted labels" {
            write!(text, "\"site {row}\",").unwrap();
        }
        let numbers: Vec<String> = (0..8).map(|_| format!("{:.4}", random.random_range(-200.0..200.0))).collect();
        writeln!(text, "{}", numbers.join(",")).unwrap();
    }
    text
}

#[divan::bench(args = KINDS)]
fn splitter(bencher: Bencher, kind: &str) {
    let text = block(kind);
    bencher.counter(BytesCount::of_str(&text)).bench_local(|| {
        let mut bytes = 0;
        let Ok(()) = for_each_row(black_box(text.as_bytes()), Delimiter::COMMA, |cells| {
            bytes += (0..cells.count()).map(|column| cells.get(column).len()).sum::<usize>();
            Ok::<(), Infallible>(())
        });
        bytes
    });
}

#[divan::bench(args = KINDS)]
fn csv_crate(bencher: Bencher, kind: &str) {
    let text = block(kind);
    let mut record = csv::ByteRecord::new();
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).buffer_capacity(1 << 16);
    bencher.counter(BytesCount::of_str(&text)).bench_local(|| {
        let mut reader = builder.from_reader(black_box(text.as_bytes()));
        let mut bytes = 0;
        while reader.read_byte_record(&mut record).unwrap() {
            bytes += record.iter().map(<[u8]>::len).sum::<usize>();
        }
        bytes
    });
}
