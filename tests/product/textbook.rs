//! Every worked example, against its published answer.

use pcimage::model::Pair;

use crate::support::{Scratch, assert_close, variances};

#[test]
fn railroad_valley_as_a_scene_and_as_a_matrix() {
    let scratch = Scratch::new();
    for input in ["samples/railroad_valley_synthetic/*.tif", "pca --matrix samples/matrices/railroad_valley.csv"] {
        let model = scratch.pca(input);
        assert_close(variances(&model), [7614.23, 427.63, 98.10], 0.005);
        let weights = [0.5417, 0.6295, 0.5570, -0.4894, -0.3026, 0.8179, 0.6834, -0.7157, 0.1441];
        assert_close(model.components.iter().flat_map(|component| component.coefficients.clone()), weights, 5e-5);
        let printed = scratch.run(input);
        assert!(
            ["93.5%", "5.3%", "1.2%", "29.3%", "38.2%", "32.6%"].iter().all(|share| printed.contains(share)),
            "{printed}"
        );
    }
    let printed = scratch.run("pca --matrix samples/matrices/railroad_valley.csv");
    assert!(
        printed.contains("y1 = 0.54 x1 + 0.63 x2 + 0.56 x3") && printed.contains("trace(S) = 8139.96"),
        "{printed}"
    );
}

#[test]
fn the_other_matrices() {
    let scratch = Scratch::new();
    let root_6 = 6f64.sqrt();
    for (name, leading, weights, percent) in [
        ("homestead", &[677.50][..], [0.1296, 0.8744, 0.4675], 75.9),
        ("columbia_river", &[51.70], [0.6155, 0.5994, 0.5117], 64.9),
        ("exam_scores", &[9.0, 6.0, 3.0], [1.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0], 50.0),
        ("tied_eigenvalues", &[15.0, 3.0, 3.0], [1.0 / root_6, 2.0 / root_6, 1.0 / root_6], 71.4),
    ] {
        let model = scratch.pca(&format!("pca --matrix samples/matrices/{name}.csv"));
        assert_close(variances(&model).into_iter().take(leading.len()), leading.iter().copied(), 0.005);
        assert_close(model.components[0].coefficients.clone(), weights, 5e-5);
        assert_close([model.components[0].variance_percent], [percent], 0.05);
        assert_eq!((model.n, model.bands[0].mean), (None, None));
    }
}

#[test]
fn the_tables_of_observations() {
    let scratch = Scratch::new();
    let four = scratch.pca("samples/tables/four_observations.csv");
    assert_close(four.mean(), [5.0, 4.0, 5.0], 1e-12);
    assert_close(four.covariance.concat(), [10.0, 6.0, 0.0, 6.0, 8.0, -8.0, 0.0, -8.0, 32.0], 1e-12);
    for (input, covariance, eigenvalues, percent, weights) in [
        ("weight_and_height.csv", [100.0, 47.5, 47.5, 25.0], [123.02, 1.98], 98.4, [0.90, 0.44]),
        ("six_in_columns.csv --transpose", [86.0, -27.0, -27.0, 16.0], [95.20, 6.80], 93.3, [0.95, -0.32]),
        ("six_more_in_columns.csv --transpose --solver svd", [5.6, 8.0, 8.0, 18.0], [21.92, 1.68], 92.9, [0.44, 0.90]),
    ] {
        let model = scratch.pca(&format!("samples/tables/{input}"));
        assert_close(model.covariance.concat(), covariance, 1e-12);
        assert_close(variances(&model), eigenvalues, 0.005);
        assert_close([model.components[0].variance_percent], [percent], 0.05);
        assert_close(model.components[0].coefficients.clone(), weights, 0.005);
    }
}

fn each(pairs: &[Pair], figure: impl Fn(&Pair) -> Option<f64>) -> Vec<f64> {
    pairs.iter().map(|pair| figure(pair).unwrap()).collect()
}

#[test]
fn seventy_families() {
    let scratch = Scratch::new();
    let command = "cca --matrix samples/matrices/seventy_families.csv --x x1,x2 --y y1,y2,y3";
    let pairs = scratch.cca(&format!("{command} --n 70")).solution.pairs;
    let all = |list: fn(&Pair) -> &Vec<f64>| pairs.iter().flat_map(list).copied().collect::<Vec<_>>();
    assert_close(each(&pairs, |pair| Some(pair.correlation)), [0.687948, 0.186865], 1e-6);
    assert_close(all(|pair| &pair.x_coefficients), [0.7689, 0.2721, -1.4787, 1.6443], 1e-4);
    assert_close(all(|pair| &pair.y_coefficients), [0.0491, 0.8975, 0.1900, 1.0003, -0.5837, 0.2956], 1e-4);
    assert_close(all(|pair| &pair.x_correlations), [0.9866, 0.8872, -0.1632, 0.4614], 1e-4);
    assert_close(all(|pair| &pair.y_correlations), [0.4211, 0.9822, 0.5145, 0.8464, -0.1101, 0.3013], 1e-4);
    assert_close(each(&pairs, |pair| Some(pair.wilks)), [0.508335, 0.965081], 1e-6);
    assert_close(each(&pairs, |pair| pair.chi_square), [44.657, 2.346], 1e-3);
    assert_close(each(&pairs, |pair| pair.adjusted_correlation), [0.673464, 0.153888], 1e-6);
    assert_close(each(&pairs, |pair| pair.standard_error), [0.063411, 0.116182], 1e-6);
    assert_eq!((pairs[0].df, pairs[1].df), (6, 2));
    assert!(scratch.run(&format!("{command} --n 70")).contains("1 of 2 pairs is significant at the 0.05 level"));
    assert!(scratch.run(&format!("{command} --n 70 --significance 0.4")).contains("2 of 2 pairs are significant"));

    let published = scratch.cca(&format!("{command} --n 10000")).solution.pairs;
    assert_close(each(&published, |pair| pair.adjusted_correlation), [0.687848, 0.186638], 1e-6);
    assert_close(each(&published, |pair| pair.standard_error), [0.005268, 0.009651], 1e-6);
    assert_eq!(scratch.cca(command).pairs[0].p_value, None);
}

#[test]
fn linnerud_and_the_savings_data() {
    let scratch = Scratch::new();
    let model = scratch.cca("cca samples/tables/linnerud.csv --x Weight,Waist,Pulse --y Chins,Situps,Jumps");
    assert_close(each(&model.pairs, |pair| Some(pair.wilks)), [0.35039053, 0.95472266, 0.99473355], 1e-8);
    assert_close(each(&model.pairs, |pair| pair.rao_f), [2.05, 0.18, 0.08], 0.005);
    assert_close(each(&model.pairs, |pair| pair.rao_p_value), [0.0635, 0.9491, 0.7748], 5e-5);

    for solver in ["eigen", "svd"] {
        let pairs = scratch
            .cca(&format!(
                "cca samples/tables/life_cycle_savings.csv --x pop15,pop75 --y sr,dpi,ddpi --solver {solver}"
            ))
            .solution
            .pairs;
        assert_close(each(&pairs, |pair| Some(pair.correlation)), [0.8247966, 0.3652762], 1e-7);
    }
}

/// The expected values are from R's `summary(manova(cbind(Chins, Situps, Jumps) ~ cbind(Weight, Waist, Pulse)))`.
#[test]
fn the_overall_tests_agree_with_r() {
    let tests = Scratch::new().cca("cca samples/tables/linnerud.csv --x 1-3 --y 4-6").solution.tests;
    let found = [tests.pillai, tests.hotelling_lawley, tests.roy]
        .map(|test| [test.value, test.f, test.p_value].map(Option::unwrap));
    assert_close(
        found.concat(),
        [0.6784815, 1.5587074, 0.1551082, 1.7719415, 2.4938435, 0.0238402, 1.7247387, 9.1986066, 0.0009017],
        1e-6,
    );
}
