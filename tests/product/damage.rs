//! Damage that GDAL reads past or writes without a word, and the limits of disk and memory.

use std::process::Command;

use gdal::raster::RasterCreationOptions;
use gdal::{Dataset, DriverManager, Metadata};

use crate::fixtures::{Cube, DECLARED_ZERO, Storage, TIFF, lacks_driver};
use crate::support::{PCIMAGE, Scratch, assert_close};

fn copy_as_vrt(scratch: &Scratch, from: &str, to: &str) {
    let driver = DriverManager::get_driver_by_name("VRT").unwrap();
    let source = Dataset::open(scratch.at(from)).unwrap();
    source.create_copy(&driver, scratch.at(to), &RasterCreationOptions::new()).unwrap();
}

fn cut(scratch: &Scratch, name: &str, bytes: u64) {
    let file = std::fs::File::options().write(true).open(scratch.at(name)).unwrap();
    file.set_len(file.metadata().unwrap().len() - bytes).unwrap();
}

#[test]
fn raw_formats_that_lack_their_last_pixels() {
    let cube = Cube::scene(3, 300, 300, 0).as_bytes();
    for (name, driver, options, data) in [
        ("a.pix", "PCIDSK", "INTERLEAVING=BAND", "a.pix"),
        ("a.pix", "PCIDSK", "INTERLEAVING=TILED", "a.pix"),
        ("a.pix", "PCIDSK", "INTERLEAVING=FILE", "a.003"),
        ("a.bil", "EHdr", "", "a.bil"),
        ("a.ers", "ERS", "", "a"),
        ("a.grd", "RRASTER", "", "a.gri"),
    ] {
        if lacks_driver(driver) {
            continue;
        }
        let scratch = Scratch::new();
        cube.write::<u8>(&scratch.at(name), Storage { driver, options, ..TIFF });
        cube.assert_described_by(&scratch.model(name));
        cut(&scratch, data, 100);
        scratch.refused(name, "truncated");
    }
}

#[test]
fn an_envi_header_that_describes_a_part_of_its_file() {
    let scratch = Scratch::new();
    let cube = Cube::small(4);
    cube.write::<u16>(&scratch.at("a.img"), Storage { driver: "ENVI", ..TIFF });
    let header = scratch.text("a.hdr");
    for (right, wrong) in [("data type = 12", "data type = 1"), ("= 90", "= 89"), ("= 70", "= 69"), ("= 4", "= 3")] {
        scratch.save("a.hdr", header.replacen(right, wrong, 1));
        scratch.refused("a.img", "a.img: the file has 50400 bytes");
    }
    scratch.save("a.hdr", header);
    scratch.save("a.img", [std::fs::read(scratch.at("a.img")).unwrap(), vec![0; 288]].concat());
    cube.assert_described_by(&scratch.model("a.img"));

    cube.write::<u16>(&scratch.at("b.bil"), Storage { driver: "EHdr", ..TIFF });
    scratch.save("b.hdr", scratch.text("b.hdr").replace(" 16\n", " 8\n"));
    scratch.refused("b.bil", "b.bil: the file has 50400 bytes");
}

#[test]
fn deflate_blocks_that_gdal_reads_are_verified() {
    let scratch = Scratch::new();
    let cube = Cube::scene(2, 520, 300, 0);
    for (options, input) in [("", "outer.vrt"), ("NBITS=14", "a.tif")] {
        let options = &format!("TILED=YES COMPRESS=DEFLATE {options}");
        cube.write::<u16>(&scratch.at("a.tif"), Storage { options, ..TIFF });
        copy_as_vrt(&scratch, "a.tif", "inner.vrt");
        scratch.save("outer.vrt", scratch.text("inner.vrt").replace("a.tif", "inner.vrt"));
        cube.assert_described_by(&scratch.model(input));

        let dataset = Dataset::open(scratch.at("a.tif")).unwrap();
        let item = |key| dataset.rasterband(1).unwrap().metadata_item(key, "TIFF").unwrap().parse::<usize>().unwrap();
        let [start, length] = ["BLOCK_OFFSET_1_1", "BLOCK_SIZE_1_1"].map(item);
        let whole = std::fs::read(scratch.at("a.tif")).unwrap();
        for fifth in 1..=5 {
            let mut bytes = whole.clone();
            bytes[start + length * fifth / 5 - 1] ^= 4;
            scratch.save("a.tif", bytes);
            scratch.refused(input, "a.tif: the block at column 256, row 256 is damaged");
        }
        // Blocks that are not needed are not read.
        assert_eq!(scratch.model(&format!("{input} --bounds 500000,4297000,503000,4300000")).n, Some(100 * 100));
    }
}

#[test]
fn a_vrt_and_a_geotiff_keep_what_an_envi_header_says() {
    let scratch = Scratch::new();
    let cube = Cube::small(4);
    cube.write::<u16>(&scratch.at("a.img"), Storage { driver: "ENVI", ..TIFF });
    let header = scratch.text("a.hdr")
        + "bbl = {1, 0, 1, 1}\nwavelength units = Micrometers\nwavelength = {0.5, 1, 1.5, 2}\n\
           fwhm = {0.25, 0.25, 0.25, 0.125}\nreflectance scale factor = 10000\n";
    scratch.save("a.hdr", &header);
    copy_as_vrt(&scratch, "a.img", "a.vrt");
    cube.write::<u16>(&scratch.at("b.tif"), TIFF);
    scratch.save("b.hdr", header.replace("ENVI Standard", "TIFF"));
    for input in ["a.img", "a.vrt", "b.tif"] {
        let model = scratch.model(input);
        cube.pick([0, 2, 3]).assert_described_by(&model);
        let last = &model.bands[2].description;
        assert_eq!((last.wavelength, last.fwhm, last.gain), (Some(2000.0), Some(125.0), Some(1e-4)), "{input}");
    }
}

#[test]
fn a_nearly_full_disk_gives_whole_files_or_an_error() {
    let scratch = Scratch::new();
    Cube::scene(2, 600, 40, 0).write::<u16>(&scratch.at("a.tif"), TIFF);
    std::fs::create_dir(scratch.at("disk")).unwrap();
    let on_disk_of = |pages: usize, command: &str| {
        let script = format!("mount -t tmpfs -o size={}k none disk && {command}", 4 * pages);
        Command::new("unshare").args(["-Urm", "sh", "-c", &script, PCIMAGE]).current_dir(scratch.at(".")).output()
    };
    if !on_disk_of(1, "true").is_ok_and(|done| done.status.success()) {
        eprintln!("no small file system can be mounted here");
        return;
    }
    for format in ["tif", "png", "cog", "tif --co COMPRESS=LZW"] {
        let arguments = format!("a.tif -k 1 --no-report --format {format}");
        scratch.run(&format!("{arguments} --out whole"));
        // A run that succeeds must have written what it writes with room to spare.
        let command = format!("\"$0\" {arguments} --out disk && {{ diff -r -x '*.json' whole disk || exit 9; }}");
        let status =
            (5..40).map(|pages| on_disk_of(pages, &command).unwrap().status.code()).find(|&code| code != Some(1));
        assert_eq!(status, Some(Some(0)), "{format}");
        std::fs::remove_dir_all(scratch.at("whole")).unwrap();
    }
}

#[test]
fn cogs_of_a_long_strip_are_made_in_a_small_cache() {
    let scratch = Scratch::new();
    let cube = Cube::scene(2, 1000, 20, 0).regridded(150_000, 20, |x, y| (x % 1000, y));
    cube.without(|x, _| x > 140_000).write::<u16>(&scratch.at("a.tif"), DECLARED_ZERO);
    scratch.run("a.tif --format cog -k 1 --scores --memory 128M --threads 2 --no-report --out pcs");
    let scores = Dataset::open(scratch.at("pcs/scores.tif")).unwrap();
    assert_eq!(scores.metadata_item("LAYOUT", "IMAGE_STRUCTURE").as_deref(), Some("COG"));
    let band = scores.rasterband(1).unwrap();
    assert_eq!(band.overview_count().unwrap(), 9);
    let corner = band.read_as::<f64>((0, 0), (2, 2), (2, 2), None).unwrap();
    let halved = band.overview(0).unwrap().read_as::<f64>((0, 0), (1, 1), (1, 1), None).unwrap();
    assert_close([halved.data()[0]], [corner.data().iter().sum::<f64>() / 4.0], 1e-3);
}

#[test]
#[cfg(target_os = "linux")]
fn a_vrt_stays_within_its_memory_on_many_threads() {
    const BUDGET_MIB: usize = 400;
    const BANDS: usize = 24;
    let scratch = Scratch::new();
    let options = "TILED=YES BLOCKXSIZE=512 BLOCKYSIZE=512 INTERLEAVE=PIXEL";
    Cube::scene(2, 512, 512, 0).write::<u16>(&scratch.at("tile.tif"), Storage { options, ..TIFF });
    let mut bands = String::new();
    for band in 1..=BANDS {
        // Under a name of its own, each is another source with its own buffers.
        std::fs::hard_link(scratch.at("tile.tif"), scratch.at(&format!("{band}.tif"))).unwrap();
        let source = |tile: usize| {
            format!(
                r#"<SimpleSource><SourceFilename relativeToVRT="1">{band}.tif</SourceFilename><SourceBand>{}</SourceBand>
                <SrcRect xOff="0" yOff="0" xSize="512" ySize="512"/><DstRect xOff="{}" yOff="0" xSize="512" ySize="512"/>
                </SimpleSource>"#,
                band % 2 + 1,
                512 * tile
            )
        };
        let sources: String = (0..32).map(source).collect();
        bands += &format!(r#"<VRTRasterBand dataType="UInt16" band="{band}">{sources}</VRTRasterBand>"#);
    }
    scratch.save("a.vrt", format!(r#"<VRTDataset rasterXSize="16384" rasterYSize="512">{bands}</VRTDataset>"#));

    scratch.assert_memory_within(BUDGET_MIB, "a.vrt --threads 64");
}
