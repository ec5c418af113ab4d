//! What report.html holds. `python/tests/test_report_in_browser.py` opens it.

use crate::fixtures::{Cube, TIFF};
use crate::support::Scratch;

#[test]
fn each_method_shows_its_own_pictures_and_plots() {
    let scratch = Scratch::new();
    let later = "samples/olinda_later_synthetic";
    for (command, pictures, titles) in [
        (
            "samples/olinda".into(),
            4,
            &[
                "Composite",
                "Scree plot",
                "Weights",
                "Variance of the inputs",
                "Correlation matrix",
                "The data and its axes",
            ][..],
        ),
        ("mnf samples/olinda".into(), 4, &["Signal to noise"]),
        ("samples/tables/life_cycle_savings.csv --standardize".into(), 0, &["Biplot", "Japan"]),
        ("samples/tables/weight_and_height.csv".into(), 0, &["orthogonal regression line"]),
        (format!("cca --x samples/olinda --y {later}"), 6, &["U1 against V1", "Loadings of the y set", "Pillai"]),
        (
            format!("change --before samples/olinda --after {later}"),
            4,
            &["Before", "After", "where the ground changed"],
        ),
        (format!("normalize --reference samples/olinda --target {later}"), 2, &["Fit of B7"]),
    ] {
        scratch.run(&format!("{command} --out out --overwrite"));
        let page = scratch.text("out/report.html");
        assert_eq!(page.matches(r#"<img src="data:image/png"#).count(), pictures, "{command}");
        assert!(
            titles.iter().chain(&[command.as_str(), env!("CARGO_PKG_VERSION")]).all(|title| page.contains(title)),
            "{command}"
        );
    }
}

#[test]
fn names_stay_text() {
    let scratch = Scratch::new();
    scratch.save("<i>.csv", "id,<b>x,</svg><u>\n<s>,1,2\nb,4,2\nc,7,8\nd,8,4\n");
    scratch.run("'<i>.csv' --out out");
    let page = scratch.text("out/report.html");
    assert!(["<b>x", "<u>", "<s>", "<i>.csv"].iter().all(|tag| !page.contains(tag)) && page.contains("&lt;s&gt;"));
}

#[test]
fn noise_in_many_bands_stays_under_five_megabytes() {
    let scratch = Scratch::new();
    Cube::scene(1, 400, 400, 0).pick([0; 60]).noisy(3000.0, 0).write::<i16>(&scratch.at("a.tif"), TIFF);
    scratch.run("a.tif -k all --denoise --scores --out out");
    assert!((1_000_000..5_000_000).contains(&scratch.text("out/report.html").len()));
}

#[test]
fn a_report_does_not_tell_where_its_files_lie() {
    let scratch = Scratch::new();
    Cube::small(3).write_bands(&scratch, "private/B{}.tif", "1 2 3", crate::fixtures::TIFF);
    let (input, out) = (scratch.at("private"), scratch.at("pcs"));
    scratch.run(&format!("{}/*.tif --out {}", input.display(), out.display()));
    let page = scratch.text("pcs/report.html");
    assert!(page.contains("B1.tif") && !page.contains(input.parent().unwrap().to_str().unwrap()));
}

#[test]
fn shortened_names_still_differ() {
    let scratch = Scratch::new();
    let names = ["sepal length (cm)", "sepal width (cm)", "petal length (cm)", "petal width (cm)"];
    scratch.save(
        "iris.csv",
        format!("{}\n5.1,3.5,1.4,0.2\n7,3.2,4.7,1.4\n6.3,3.3,6,2.5\n4.9,3,1.4,0.3\n5.8,2.7,5.1,1.9\n", names.join(",")),
    );
    let printed = scratch.run("iris.csv");
    let header = printed.lines().skip_while(|line| !line.contains("Covariance")).nth(1).unwrap();
    let columns: std::collections::HashSet<&str> =
        header.split("  ").map(str::trim).filter(|name| !name.is_empty()).collect();
    assert_eq!(columns.len(), 4, "{header}");
}
