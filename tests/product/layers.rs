//! Which of the files and layers in a folder or an archive become bands.

use crate::fixtures::{Cube, TIFF, archives};
use crate::support::Scratch;

#[test]
fn an_archive_is_passed_over_only_if_it_holds_the_loose_files() {
    let scratch = Scratch::new();
    let june = Cube::small(3);
    // The first band is the same on both dates, and all the files have one size.
    let july = june.pick([0]).and(&Cube::scene(2, 90, 70, 1));
    june.write_bands(&scratch, "june/B{}.tif", "1 2 3", TIFF);
    july.write_bands(&scratch, "july/B{}.tif", "1 2 3", TIFF);
    let [tar, zip] = archives(&scratch, "july");
    scratch.save("july.tar", tar);
    scratch.save("july.zip", zip);
    for archive in ["july.tar", "july.zip"] {
        june.and(&july).assert_described_by(&scratch.model(&format!("june {archive}")));
        june.and(&july).assert_described_by(&scratch.model(&format!("june july {archive}")));
        july.assert_described_by(&scratch.model(&format!("july {archive}")));
    }
}
