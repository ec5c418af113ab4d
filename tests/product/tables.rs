//! Tables and matrices as people save them.

use std::fmt::Write;

use crate::fixtures::Cube;
use crate::support::{Scratch, assert_close, names, variances};

const BOYS: &str = "name,weight,height\nA,120,61\nB,125,60\nC,125,64\nD,135,68\nE,145,72\n";

#[test]
fn every_spelling_of_a_table_reads_the_same() {
    let scratch = Scratch::new();
    let utf16 = |text: String| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let spellings = [
        BOYS.to_string(),
        format!("\u{feff}{}", BOYS.replace('\n', "\r\n")),
        BOYS.replace('\n', "\r"),
        BOYS.replace(',', ";").replace(";61", ";61,0"),
        format!("sep=|\n{}", BOYS.replace(',', "|")),
        BOYS.replace(',', ", ").replace("B,", "\"Smith, \"\"B\"\"\n jr\","),
        BOYS.replace(',', "   "),
        BOYS.replace("name,", ""),
        format!("Five boys,2024,\n,,\n{BOYS},,\n\n"),
        BOYS.replace("height\n", "height\n,(lb),(in)\n"),
        format!("{BOYS}\nSource: a school\n# end\n"),
        format!("{BOYS}F,,70\nG,NA,66\nTotal,650,461\n"),
        ",weight,height\n0,120,61\n1,125,60\n2,125,64\n3,135,68\n4,145,72".into(),
    ];
    for bytes in
        spellings.map(String::into_bytes).into_iter().chain([utf16(format!("Größen\n{}", BOYS.replace(',', "\t")))])
    {
        scratch.save("table.csv", &bytes);
        let model = scratch.model("table.csv");
        assert_eq!(
            (model.n, names(&model).as_str()),
            (Some(5), "weight height"),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
        assert_close(model.covariance.concat(), [100.0, 47.5, 47.5, 25.0], 1e-12);
    }
    scratch.save(
        "turned.txt",
        "Five boys\nname\tA\tB\tC\tD\tE\nweight\t120\t125\t125\t135\t145\nheight\t61\t60\t64\t68\t72\n",
    );
    assert_eq!(names(&scratch.model("turned.txt --transpose")), "weight height");
}

#[test]
fn wavelengths_and_years_can_be_the_header() {
    let scratch = Scratch::new();
    scratch.save("spectra.csv", "sample,450,550,660\na,0.1,0.2,0.15\nb,0.12,0.25,0.1\nc,0.2,0.21,0.3\nd,0.1,0.3,0.2\n");
    assert_eq!(names(&scratch.model("spectra.csv")), "450 550 660");
    scratch.save("years.csv", "country,2015,2000\nA,3000,90\nB,120,2500\nC,1999,7\n");
    assert_eq!(names(&scratch.model("years.csv")), "2015 2000");
    scratch.save("indexed.csv", ",1,2\n0,5,9\n1,7,3\n2,4,4\n");
    assert_eq!(names(&scratch.model("indexed.csv")), "1 2");
    scratch.save("plain.csv", "1,2,3\n4,2,13\n7,8,1\n8,4,5\n");
    assert_eq!(scratch.model("plain.csv").n, Some(4));
}

#[test]
fn what_is_wrong_or_ambiguous_is_quoted() {
    let scratch = Scratch::new();
    for (text, naming) in [
        (BOYS.replace("135", "l35"), r#"line 5: "l35" in column weight"#),
        (BOYS.replace("120", "12o"), r#"line 2: "12o""#),
        ("1,2o\n4,2\n7,8\n8,4\n".into(), "2o"),
        (BOYS.replace("64", "64,5"), "line 4: the table has 3 columns"),
        (BOYS.replace("C,", "\"C,"), "never closed"),
        ("a\tb\n1,200\t3\n950\t4\n2,100\t9\n".into(), "thousands separator"),
        ("a,b,c\n1,2,3\n".into(), "--transpose"),
    ] {
        scratch.save("table.csv", text);
        scratch.refused("table.csv", naming);
    }
    assert!(scratch.model("samples/tables/six_in_columns.csv").run.notes[0].contains("--transpose"));
}

#[test]
fn a_long_table_streams_and_its_scores_line_up() {
    let scratch = Scratch::new();
    let cube = Cube::scene(3, 30_000, 1, 0)
        .map(|band, row, _, value| if band == 1 && row % 1000 == 7 { f64::NAN } else { value / 8.0 });
    let mut text = String::from("label,a,b,c\n");
    for row in 0..cube.width {
        writeln!(text, "\"={row}\n\",{},{},{}", cube.bands[0][row], cube.bands[1][row], cube.bands[2][row]).unwrap();
    }
    scratch.save("table.csv", &text);
    let model = scratch.pca("table.csv --threads 3 --out pcs");
    cube.assert_described_by(&model);
    let scores = scratch.text("pcs/scores.csv");
    assert_eq!((scores.lines().next(), scores.lines().count()), (Some("label,PC1,PC2,PC3"), 30_001));
    for (row, line) in scores.lines().skip(1).enumerate() {
        let cells: Vec<&str> = line.split(',').collect();
        let expected = (0..3)
            .map(|band| model.components[0].coefficients[band] * (cube.bands[band][row] - model.mean()[band]))
            .sum();
        assert_eq!(cells[0], format!("'={row}"));
        assert_close([cells[1].parse().unwrap_or(f64::NAN)], [expected], 1e-9);
    }
    // Long enough to be indexed in segments, which start inside quotes or outside them.
    for padded in [
        text.replace("\n\",", &format!("{}\n\",", " ".repeat(300))),
        text.replace("\n\",", &format!("{}\",", "x".repeat(300))),
    ] {
        scratch.save("table.csv", padded);
        cube.assert_described_by(&scratch.model("table.csv"));
    }
    scratch.save("table.csv", text + "last,1,x,2\n");
    scratch.refused("table.csv", "line 60002");
}

#[test]
fn matrices_whole_or_halved_and_their_faults() {
    let scratch = Scratch::new();
    for text in [
        "5,2,0\n2,6,2\n0,2,7\n",
        "Exams\n   a b c\na  5\nb  2 6\nc  0 2 7\n",
        "a;b;c\n5,0;2;0\n;6;2\n;;7\n",
        ",1,2,3\n1,5,2,0\n2,2,6,2\n3,0,2,7\n",
    ] {
        scratch.save("S.csv", text);
        assert_close(variances(&scratch.pca("pca --matrix S.csv")), [9.0, 6.0, 3.0], 1e-12);
    }
    // A singular matrix, rounded until it is slightly indefinite.
    scratch.save("S.csv", "1.00,0.71,0.71\n0.71,1.00,0.00\n0.71,0.00,1.00\n");
    assert_eq!(scratch.pca("pca --matrix S.csv").components[2].variance, 0.0);
    for (text, naming) in [
        ("1,.80\n.08,1\n", "not symmetric"),
        ("1,.9,.9\n.9,1,-.9\n.9,-.9,1\n", "semidefinite"),
        ("1,2,3\n2,5,6\n", "neither square"),
        ("a,1.00\nb,.50,1.00\nc,.30*,.20**,1.00\n", ".30*"),
        ("a,-\nb,.5,-\nc,.3,.6,-\n", "diagonal"),
        (",2,0\n2,6,2\n0,2,7\n", "neither square"),
    ] {
        scratch.save("S.csv", text);
        scratch.refused("pca --matrix S.csv", naming);
    }
}
