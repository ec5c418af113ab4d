//! Whatever users call their files or type into an option is understood or refused. Nothing panics.

use pcimage::Options;
use pcimage::interface::SPECS;
use rand::prelude::*;

use crate::fixtures::{Cube, TIFF};
use crate::support::Scratch;

/// Up to `most` of the pieces, which have spaces between them, run together.
fn jumble(random: &mut StdRng, pieces: &str, most: usize) -> String {
    let pieces: Vec<&str> = pieces.split(' ').collect();
    (0..random.random_range(1..=most)).map(|_| *pieces.choose(random).unwrap()).collect()
}

#[test]
fn file_names_made_of_the_parts_of_products_names() {
    const PARTS: &str = "LC08_L2SP_008059_20191201_20200825_02_T1 LE07_L1TP_ LT05_CU_ T56JMM_20180629T000241 \
        S2A_MSIL2A_ HLS.L30.T11SMA.2021999 MOD09A1.A2020001.h10v05 OR_ABI-L2-CMIPC-M6C 20201399_101010_0f2b_3B_ \
        ang20140912t _doy2022 AST_L1T_ ENMAP01- _ _ . - B B4 B8A b0 band 99999999999999999999 SR_ QA_PIXEL SCL \
        _10m Oa VCID_ é ß İ (Raw) 2018-12-32 clip";
    let scratch = Scratch::new();
    Cube::scene(1, 8, 8, 0).write::<u16>(&scratch.at("band.tif"), TIFF);
    let mut random = StdRng::seed_from_u64(0);
    let mut understood = 0;
    for round in 0..300 {
        let scene = jumble(&mut random, PARTS, 3);
        let name = |_| scratch.at(&format!("{round}/{scene}{}.tif", jumble(&mut random, PARTS, 3)));
        let files: Vec<_> = (0..3).map(name).collect();
        for file in &files {
            std::fs::copy(scratch.at("band.tif"), file).unwrap();
        }
        println!("{files:?}");
        understood += usize::from(pcimage::pca(files, &Options::default()).is_ok());
    }
    assert!(understood > 150, "{understood}");
}

#[test]
fn option_values_made_of_numbers_ranges_and_units() {
    const PARTS: &str = "1 2 7 0 - - , , . e9 e400 nan inf % nm um µm B b8a all none M G = 99999999999999999999 é";
    let scratch = Scratch::new();
    let name = "LC08_L2SP_008059_20191201_20200825_02_T1_SR_B{}.TIF";
    Cube::scene(3, 16, 16, 0).write_bands(&scratch, &format!("scene/{name}"), "1 2 7", TIFF);
    let mut random = StdRng::seed_from_u64(0);
    let mut understood = 0;
    for option in SPECS[0].command.options().filter(|option| option.name != "out") {
        for _ in 0..100 {
            let (text, mut options) = (jumble(&mut random, PARTS, 4), Options::default());
            println!("{} {text}", option.name);
            if option.set(&mut options, text.as_ref()).is_ok() {
                understood += usize::from(pcimage::pca(scratch.at("scene"), &options).is_ok());
            }
        }
    }
    assert!(understood > 100, "{understood}");
}
