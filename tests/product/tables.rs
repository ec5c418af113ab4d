//! Tables and matrices as people save them.

use std::fmt::Write;

use crate::fixtures::Cube;
use crate::support::{Scratch, assert_close, names, reason, variances};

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

const ROWS: usize = 40;

/// Three variables, with two decimals.
fn measurements(rows: usize) -> Cube {
    Cube::scene(3, rows, 1, 0).map(|_, _, _, value| value.round() / 100.0)
}

/// A table whose rows `line` makes from each one's number and its measurements.
fn table(header: &str, cube: &Cube, line: impl Fn(usize, &str) -> String) -> String {
    let mut text = format!("{header}\n");
    for row in 0..cube.width {
        let cells: Vec<String> = cube.bands.iter().map(|band| band[row].to_string()).collect();
        writeln!(text, "{}", line(row, &cells.join(","))).unwrap();
    }
    text
}

/// Each variable's sum over some rows, divided by `divisor`.
fn sums(cube: &Cube, rows: std::ops::Range<usize>, divisor: usize) -> String {
    let sum = |band: &Vec<f64>| format!("{:.3}", band[rows.clone()].iter().sum::<f64>() / divisor as f64);
    cube.bands.iter().map(sum).collect::<Vec<_>>().join(",")
}

#[test]
fn identifiers_are_labels_until_they_are_asked_for() {
    let scratch = Scratch::new();
    let cube = measurements(ROWS);
    type Numbering = fn(usize) -> usize;
    let numberings: [(&str, Numbering); 4] =
        [("k", |row| row + 7), ("Year", |row| 1990 + row % 5), ("labels", |row| row / 5), ("plotID", |row| 7 * row)];
    for (name, number) in numberings {
        scratch.save("t.csv", table(&format!("{name},a,b,c"), &cube, |row, cells| format!("{},{cells}", number(row))));
        let model = scratch.model("t.csv --out pcs --overwrite");
        cube.assert_described_by(&model);
        assert!(reason(&model, name).starts_with("labels"));
        assert!(scratch.text("pcs/scores.csv").starts_with(&format!("{name},PC1,PC2,PC3\n{},", number(0))));
        assert_eq!(names(&scratch.model(&format!("t.csv --bands {name},a"))), format!("{name} a"));
    }
    // Counts, fractions under a label's name, and a run that breaks off are all variables.
    let row = |row: usize, cells: &str| format!("{},{}.5,{},{cells}", row * row % 7, row % 3, row.min(ROWS - 2));
    scratch.save("t.csv", table("cases,year,run,a,b,c", &cube, row));
    assert_eq!(names(&scratch.model("t.csv")), "cases year run a b c");
}

#[test]
fn summary_rows_are_no_observations() {
    let scratch = Scratch::new();
    let cube = measurements(ROWS);
    let (total, mean) = (sums(&cube, 0..ROWS, 1), sums(&cube, 0..ROWS, ROWS));
    let labelled = table("site,a,b,c", &cube, |row, cells| format!("s{row},{cells}"));
    let subtotal = |row: usize, cells: &str| match row % 10 {
        9 => format!("s{row},{cells}\nGroup {row},{}", sums(&cube, row - 9..row + 1, 1)),
        _ => format!("s{row},{cells}"),
    };
    for text in [
        format!("{labelled}Mean,{mean}\nSD,5,5,5\n"),
        format!("{labelled},{total}\n"),
        format!("{labelled}\nYhteensä,{total}\nKeskiarvo,{mean}\n\nMeasured by the school\n"),
        format!("{labelled}count,40,40,40\nmean,{mean}\n25%,1,2,3\n"),
        format!("{}{total}\n", table("a,b,c", &cube, |_, cells| cells.into())),
        labelled.replace("s0,", &format!("World,{total}\ns0,")),
        format!("{}All sites,{total}\n", table("site,a,b,c", &cube, subtotal)),
    ] {
        scratch.save("t.csv", &text);
        let model = scratch.model("t.csv");
        assert_eq!(model.n, Some(ROWS as u64), "{text}");
        cube.assert_described_by(&model);
        assert!(scratch.model("t.csv --footer 0").n > Some(ROWS as u64));
    }

    scratch.save("t.csv", format!("{labelled}Yhteensä,{total}\nOsuus,20,30,50\n"));
    scratch.refused("t.csv", "line 42: it sums up the rows above, but more follow; --footer 2");
    cube.assert_described_by(&scratch.model("t.csv --footer 2"));

    // South Dakota, and a grade that other rows have too.
    for text in [labelled.replace("s39", "SD"), labelled.replace("s39", "Average").replace("s20", "Average")] {
        scratch.save("t.csv", text);
        cube.assert_described_by(&scratch.model("t.csv"));
    }

    let long = measurements(80_000);
    let rows = table("a,b,c", &long, |_, cells| cells.into());
    scratch.save("t.csv", format!("{rows}{}\n", sums(&long, 0..long.width, 1)));
    long.assert_described_by(&scratch.model("t.csv"));
}

/// The rows `Mean`, `SD` and `n` of some rows.
fn statistics(cube: &Cube, rows: std::ops::Range<usize>) -> [String; 3] {
    let count = rows.len();
    let deviation = |band: &Vec<f64>| {
        let values = &band[rows.clone()];
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        format!("{:.2}", (squares / (count - 1) as f64).sqrt())
    };
    let deviations: Vec<String> = cube.bands.iter().map(deviation).collect();
    [
        format!("Mean,{}", sums(cube, rows, count)),
        format!("SD,{}", deviations.join(",")),
        format!("n,{count},{count},{count}"),
    ]
}

#[test]
fn summaries_may_follow_or_head_their_groups() {
    let scratch = Scratch::new();
    let cube = measurements(ROWS);
    let below = |summary: &dyn Fn(usize) -> String| {
        table("site,a,b,c", &cube, |row, cells| match row % 10 {
            9 => format!("s{row},{cells}\n{}", summary(row - 9)),
            _ => format!("s{row},{cells}"),
        })
    };
    let above = |summary: &dyn Fn(usize) -> String| {
        table("site,a,b,c", &cube, |row, cells| match row % 10 {
            0 => format!("{}\ns{row},{cells}", summary(row)),
            _ => format!("s{row},{cells}"),
        })
    };
    let of_group = |first: usize| statistics(&cube, first..first + 10).join("\n");
    let subtotal = |first: usize| format!("Region {first},{}", sums(&cube, first..first + 10, 1));
    let plain = table("site,a,b,c", &cube, |row, cells| format!("s{row},{cells}"));
    let on_top = |text: &str, rows: &str| text.replacen('\n', &format!("\n{rows}\n"), 1);
    for text in [
        below(&of_group),
        below(&|first| format!("{}\nMedian,1,2,3", of_group(first))),
        above(&of_group),
        above(&subtotal),
        on_top(&above(&subtotal), &format!("World,{}", sums(&cube, 0..ROWS, 1))),
        on_top(&plain, &statistics(&cube, 0..ROWS).join("\n")),
    ] {
        scratch.save("t.csv", &text);
        let model = scratch.model("t.csv");
        assert_eq!(model.n, Some(ROWS as u64), "{text}");
        cube.assert_described_by(&model);
    }

    for (text, line) in [
        (below(&|first| format!("{}\nCV,1,2,3", of_group(first))), 15),
        (on_top(&plain, "Median,1,2,3"), 2),
        (above(&subtotal).replace(&format!("{}\n", subtotal(30)), ""), 2),
    ] {
        scratch.save("t.csv", &text);
        scratch.refused("t.csv", &format!("line {line}: it could be a total or a statistic"));
        assert_eq!(scratch.model("t.csv --footer 0").n, Some(text.lines().count() as u64 - 1));
    }
    for label in ["SD", "Max", "Average", "Total Energies"] {
        scratch.save("t.csv", plain.replace("s0,", &format!("{label},")));
        cube.assert_described_by(&scratch.model("t.csv"));
    }
}

/// Three variables of whole numbers.
fn counts() -> Cube {
    measurements(ROWS).map(|_, _, _, value| (value * 100.0).round())
}

#[test]
fn points_between_semicolons_may_group_thousands() {
    let scratch = Scratch::new();
    let text = "a;b\n191;2.101\n189;2.079\n193;1.782\n162;2.038\n";
    scratch.save("t.csv", text);
    scratch.refused("t.csv", "--decimal");
    assert_close(scratch.model("t.csv --decimal comma").mean(), [183.75, 2000.0], 1e-12);
    assert_close(scratch.model("t.csv --decimal point").mean(), [183.75, 2.0], 1e-12);
    scratch.save("t.csv", text.replace("2.038", "0.038"));
    assert_close(scratch.model("t.csv").mean(), [183.75, 1.5], 1e-12);
}

#[test]
fn numbered_columns_are_a_header() {
    let scratch = Scratch::new();
    let cube = counts();
    for text in [
        table("0,1,2", &cube, |_, cells| cells.into()),
        table("0,1,2,3", &cube, |row, cells| format!("s{row},{cells}")),
    ] {
        scratch.save("t.csv", text);
        cube.assert_described_by(&scratch.model("t.csv"));
    }
    // Answers on a scale that holds the columns' numbers too.
    let answers = Cube::scene(4, ROWS, 1, 0).map(|_, _, _, value| value.round().rem_euclid(5.0));
    for header in ["0,1,2,3", "1,2,3,4"] {
        scratch.save("t.csv", table(header, &answers, |_, cells| cells.into()));
        scratch.refused("t.csv", "--header 1 takes them as names");
        answers.assert_described_by(&scratch.model("t.csv --header 1"));
    }
    scratch.save("t.csv", "0,1,2\n3,4,5\n6,7,8\n9,10,11\n");
    assert_eq!(scratch.model("t.csv").n, Some(4));
}

#[test]
fn numbers_of_people_and_times_are_labels() {
    let scratch = Scratch::new();
    let cube = measurements(ROWS);
    let header = "participant,Respondent,StudentNo,SAMPLEID,Order number,timestamp,a,b,c";
    scratch.save("t.csv", table(header, &cube, |row, cells| format!("{}{cells}", format!("{},", 7 * row).repeat(6))));
    cube.assert_described_by(&scratch.model("t.csv"));
    let row = |row: usize, cells: &str| format!("{},{},{},{cells}", row % 2, row % 7, row % 5);
    scratch.save("t.csv", table("student,students,leaf_number,a,b,c", &cube, row));
    assert_eq!(names(&scratch.model("t.csv")), "student students leaf_number a b c");
}

#[test]
fn codes_for_missing_values_drop_their_rows() {
    let scratch = Scratch::new();
    let codes = ["..", ":", "n.a.", "\u{2014}", "\u{2013}", "#DIV/0!", "#N/A", "#NAME?", "#WERT!"];
    let rows: String = codes.iter().map(|code| format!("F,{code},70\n")).collect();
    scratch.save("t.csv", BOYS.replace("C,", &format!("{rows}C,")));
    let model = scratch.model("t.csv");
    assert_eq!(model.n, Some(5));
    assert_close(model.covariance.concat(), [100.0, 47.5, 47.5, 25.0], 1e-12);
}

#[test]
fn a_header_may_take_several_rows() {
    let scratch = Scratch::new();
    let cube = measurements(ROWS);
    let unlabelled = |header: &str| table(header, &cube, |_, cells| cells.into());
    let labelled = |header: &str| table(header, &cube, |row, cells| format!("s{row},{cells}"));
    for text in [
        unlabelled("red,nir,swir\nkg,mg/L,°C"),
        unlabelled("red,nir,swir\n660,840,1610"),
        unlabelled("Date,2020\nScans,30\nred,nir,swir"),
        labelled("site,red,nir,swir\nwavelength,660,840,1610\nfwhm,30,30,90"),
        labelled(",visible,infrared,\nsite,red,nir,swir\n,[1],[1],[1]"),
    ] {
        scratch.save("t.csv", &text);
        let model = scratch.model("t.csv");
        assert_eq!(names(&model), "red nir swir", "{text}");
        cube.assert_described_by(&model);
    }

    scratch.save("t.csv", unlabelled("red,nir,swir\nrouge,proche,moyen"));
    scratch.refused("t.csv", "--header 1 or --header 2");
    assert_eq!(names(&scratch.model("t.csv --header 1")), "red nir swir");
    assert_eq!(names(&scratch.model("t.csv --header none")), "x1 x2 x3");
    scratch.save("t.csv", labelled("site,red,nir,swir\nBand centre,660,840,1610"));
    scratch.refused("t.csv", "--header 2 takes them as names, and --header 1 as an observation");
    cube.assert_described_by(&scratch.model("t.csv --header 2"));
    assert_eq!(scratch.model("t.csv --header 1").n, Some(ROWS as u64 + 1));
    scratch.refused("t.csv --header 99", "holds nothing");
}

#[test]
fn a_column_of_wavelengths_is_no_spectrum() {
    let scratch = Scratch::new();
    // Counts as large as the wavelengths, which then stand out only by their order.
    let spectra =
        Cube::scene(5, 20, 1, 0).map(|band, row, _, _| (400 + (band + 2) * (row + 9) * (row + 9) % 211) as f64);
    for header in ["Wavelength (nm),a,b,c,d,e", "x,a,b,c,d,e", ""] {
        scratch.save("t.csv", table(header, &spectra, |row, cells| format!("{},{cells}", 400 + 10 * row)));
        let model = scratch.model("t.csv --transpose");
        assert_eq!((model.n, model.bands[1].name.as_str()), (Some(5), "410"), "{header}");
    }
    let uneven = |row: usize, cells: &str| format!("{}.5,{cells}", 400 + row * row);
    scratch.save("t.csv", table("wvl,a,b,c,d,e", &spectra, uneven));
    assert_eq!(scratch.model("t.csv --transpose").n, Some(5));
    assert_eq!(names(&scratch.model("t.csv")), "a b c d e");
    scratch.save("t.csv", table("", &spectra, uneven));
    scratch.refused("t.csv --transpose", "column 1: its numbers could be wavelengths");
    assert_eq!(scratch.model("t.csv --transpose --header 1").n, Some(5));
}

#[test]
fn marks_that_could_mean_two_things_are_refused() {
    let scratch = Scratch::new();
    let whole: String = (0..20_000).map(|row| format!("{}\t{}\n", row % 900, row * row % 700)).collect();
    scratch.save("late.tsv", format!("a\tb\n{whole}1,200\t5\n"));
    scratch.refused("late.tsv", r#"line 20002: "1,200" could have a decimal mark"#);
    let mean = |decimal: &str| scratch.model(&format!("late.tsv --decimal {decimal}")).bands[0].mean.unwrap();
    assert_close([mean("point") - mean("comma")], [1198.8 / 20_001.0], 1e-9);
    scratch.save("late.csv", format!("a;b\n{}1.200;5\n", whole.replace('\t', ";")));
    scratch.refused("late.csv", "--decimal");

    let cube = measurements(ROWS);
    let ditto = |row: usize| if row.is_multiple_of(5) { "north" } else { "\"" };
    for (text, naming) in [
        (table("site,a,b,c", &cube, |row, cells| format!("{},{cells}", ditto(row))), "line 3: a lone quote"),
        (table("a,b,c,site", &cube, |row, cells| format!("{cells},{}", ditto(row))), "ditto mark"),
        (table("p,q,a,b,c", &cube, |row, cells| format!("{0},{0},{cells}", ditto(row))), "ditto mark"),
        (table("site,pay,a,b,c", &cube, |row, cells| format!("s{row},1,{},{cells}", 200 + row)), "if 1,200 is one"),
        ("1,200,5\n950,7\n2,300,4\n1,100,9\n".into(), "if 1,200 is one number"),
        ("pay,age,note\n950,30,\n1,200,41,\n800,25,\n700,33,\n".into(), "line 3: the row has more cells"),
        ("a,b\n1,5,2,25\n3,5,4,75\n2,5,1,5\n".into(), "4 cells under a header of 2"),
        (
            table("lead,a,b,c", &cube, |row, cells| format!("{},{cells}", if row % 10 == 9 { "2" } else { "<0.01" })),
            "detection limit",
        ),
        (
            table("lead,a,b,c", &cube, |row, cells| format!("{},{cells}", if row % 10 == 0 { "0.2" } else { "lost" })),
            "\"lost\"",
        ),
        ("1.5,".repeat(200_000), "200,001 cells"),
    ] {
        scratch.save("t.csv", text);
        scratch.refused("t.csv", naming);
    }
}

#[test]
fn delimiters_are_told_or_given() {
    let scratch = Scratch::new();
    for (text, options) in [
        ("site\tweight\theight\nPlot 1\t120\t61\nPlot 2\t125\t60\nPlot 3\t125\t64\nPlot 4\t135\t68\nPlot 5\t145\t72\n".into(), ""),
        (BOYS.replace(',', ":"), "--delimiter :"),
        (BOYS.replace(',', " \t "), "--delimiter space"),
        (BOYS.replace("name,", "").replace(',', " "), ""),
    ] {
        scratch.save("t.txt", text);
        assert_close(scratch.model(&format!("t.txt {options}")).covariance.concat(), [100.0, 47.5, 47.5, 25.0], 1e-12);
    }
    scratch.save("t.txt", "1,234,567\t2,000,000\n1,234,569\t2,000,004\n1,234,571\t2,000,002\n");
    assert_close(scratch.model("t.txt").covariance.concat(), [4.0, 2.0, 2.0, 4.0], 1e-6);
    scratch.refused("t.txt --sheet 2", "--sheet does not apply");
    scratch.refused("samples/olinda --delimiter tab", "--delimiter");
}

#[test]
fn scores_keep_the_blank_rows_and_empty_lines_of_the_table() {
    let scratch = Scratch::new();
    let text = "a,b,\n,,\n1,2,\n4,3,\n,,\n\n7,9,\nNA,1,\n2,2,\n,,\n\n";
    for line_break in ["\n", "\r\n"] {
        scratch.save("t.csv", text.replace('\n', line_break));
        scratch.run("t.csv -k 1 --out pcs");
        let scores = scratch.text("pcs/scores.csv");
        let shape: Vec<&str> =
            scores.lines().map(|line| if line.parse::<f64>().is_ok() { "y" } else { line }).collect();
        assert_eq!(shape, ["PC1", "\"\"", "y", "y", "\"\"", "", "y", "\"\"", "y"]);
    }
}
