//! A generated delivery of each sensor, under its real names: which layers are used, what they are, and its clouds.

use gdal::Metadata;
use pcimage::Model;
use pcimage::model::{Description, Quantity};

use crate::fixtures::{Cube, GRID, Storage, TIFF, lacks_driver};
use crate::support::{Scratch, assert_close, names, reason};

/// The first rows of every delivery are under cloud.
const CLOUDY_ROWS: usize = 10;

fn flags(clear: u16, cloud: u16) -> Cube {
    Cube::small(1).map(|_, _, y, _| f64::from(if y < CLOUDY_ROWS { cloud } else { clear }))
}

/// One signed file for each of the layers, with `{}` in the name standing for each in turn.
fn write_signed(scratch: &Scratch, cube: &Cube, name: &str, layers: &str) {
    for (band, layer) in layers.split(' ').enumerate() {
        cube.pick([band]).write::<i16>(&scratch.at(&name.replace("{}", layer)), TIFF);
    }
}

/// Layers whose values would spoil the result.
fn write_others(scratch: &Scratch, name: &str, layers: &str) {
    write_signed(scratch, &Cube::scene(layers.split(' ').count(), 90, 70, 9), name, layers);
}

pub fn write_stack(scratch: &Scratch, cube: &Cube, name: &str, descriptions: &str) {
    cube.write_with::<u16>(&scratch.at(name), TIFF, |dataset| {
        for (band, description) in dataset.rasterbands().zip(descriptions.split(' ')) {
            band.unwrap().set_description(description).unwrap();
        }
    });
}

/// A group of a container, in the words of GDAL's virtual format, with one variable for each band.
fn group(name: &str, cube: &Cube, variables: &str) -> String {
    let array = |(variable, values): (&str, &Vec<f64>)| {
        let values: Vec<String> = values.iter().map(f64::to_string).collect();
        format!(
            "<Array name='{variable}'><DataType>Int16</DataType><DimensionRef ref='y'/><DimensionRef ref='x'/>\
             <InlineValues>{}</InlineValues></Array>",
            values.join(" ")
        )
    };
    let arrays: String = variables.split(' ').zip(&cube.bands).map(array).collect();
    let dimensions = format!("<Dimension name='y' size='{}'/><Dimension name='x' size='{}'/>", cube.height, cube.width);
    format!("<Group name='{name}'>{dimensions}{arrays}</Group>")
}

fn write_container(scratch: &Scratch, driver: &str, name: &str, root: &str) {
    let options =
        gdal::DatasetOptions { open_flags: gdal::GdalOpenFlags::GDAL_OF_MULTIDIM_RASTER, ..Default::default() };
    let virtual_file = gdal::Dataset::open_ex(format!("<VRTDataset>{root}</VRTDataset>"), options).unwrap();
    let driver = gdal::DriverManager::get_driver_by_name(driver).unwrap();
    virtual_file.create_copy(&driver, scratch.at(name), &Default::default()).unwrap();
}

/// A netCDF file with one variable for each band.
fn write_variables(scratch: &Scratch, cube: &Cube, name: &str, variables: &str) {
    write_container(scratch, "netCDF", name, &group("/", cube, variables));
}

/// The input gives exactly this cube under these names.
#[track_caller]
fn check(scratch: &Scratch, input: &str, cube: &Cube, expected_names: &str) -> Model {
    let model = scratch.model(input);
    assert_eq!(names(&model), expected_names);
    cube.assert_described_by(&model);
    model
}

#[track_caller]
fn check_clouds(scratch: &Scratch, input: &str, cube: &Cube) {
    cube.without(|_, y| y < CLOUDY_ROWS).assert_described_by(&scratch.model(&format!("{input} --mask-clouds")));
}

/// The band's sensor, wavelength, time and quantity.
fn facts(model: &Model, band: usize) -> String {
    let Description { sensor, wavelength, time, quantity, .. } = model.bands[band].description.clone();
    let quantity = quantity.map_or("-".into(), |quantity| quantity.to_string());
    format!("{}, {}, {}, {quantity}", sensor.unwrap(), wavelength.unwrap(), time.as_deref().unwrap_or("-"))
}

#[track_caller]
fn check_gain(model: &Model, band: usize, gain: f64, offset: f64) {
    let description = &model.bands[band].description;
    assert_close([description.gain.unwrap() / gain, description.offset.unwrap_or(0.0)], [1.0, offset], 1e-12);
}

#[test]
fn landsat_mss_and_the_names_from_before_the_collections() {
    let cube = Cube::small(6);
    for (name, layers, others, expected, first) in [
        (
            "LM02_L1TP_040035_19770601_20200907_02_T2_{}.TIF",
            "B4 B5 B6 B7",
            "QA_PIXEL",
            "B4 B5 B6 B7",
            "2 MSS, 550, 1977-06-01",
        ),
        (
            "LM05_L1TP_040035_19870601_20200907_02_T2_{}.TIF",
            "B1 B2 B3 B4",
            "QA_PIXEL",
            "B1 B2 B3 B4",
            "5 MSS, 550, 1987-06-01",
        ),
        ("LT50400352000153XXX02_{}.TIF", "B1 B2 B3 B4 B5 B7", "B6", "B1 B2 B3 B4 B5 B7", "5 TM, 485, 2000-06-01"),
        (
            "L71040035_03520000601_{}.TIF",
            "B10 B20 B30 B40 B50 B70",
            "B61 B80",
            "B1 B2 B3 B4 B5 B7",
            "7 ETM+, 485, 2000-06-01",
        ),
    ] {
        let scratch = Scratch::new();
        write_signed(&scratch, &cube, name, layers);
        write_others(&scratch, name, others);
        let model = check(&scratch, "*.TIF", &cube.pick(0..layers.split(' ').count()), expected);
        assert_eq!(facts(&model, 0), format!("Landsat {first}, counts"));
    }
}

#[test]
fn landsat_level_1_takes_its_gains_and_the_sun_from_the_mtl() {
    let scratch = Scratch::new();
    let cube = Cube::small(2);
    cube.write_bands(&scratch, "scene/clip_B{}.tif", "4 5", TIFF);
    write_others(&scratch, "scene/clip_B{}.tif", "8 10");
    let mtl = "GROUP = L1_METADATA_FILE\n SPACECRAFT_ID = \"LANDSAT_9\"\n SENSOR_ID = \"OLI_TIRS\"\n DATE_ACQUIRED = 2023-08-04\n \
        SCENE_CENTER_TIME = \"16:19:21.79Z\"\n SUN_ELEVATION = 30.0\n REFLECTANCE_MULT_BAND_4 = 2.0000E-05\n \
        REFLECTANCE_ADD_BAND_4 = -0.100000\nEND_GROUP = L1_METADATA_FILE\nEND\n";
    scratch.save("scene/clip_MTL.txt", mtl);
    let model = check(&scratch, "scene/clip_MTL.txt", &cube, "B4 B5");
    assert_eq!(facts(&model, 0), "Landsat 9 OLI, 655, 2023-08-04T16:19:21Z, top-of-atmosphere reflectance");
    check_gain(&model, 0, 4e-5, -0.2);

    scratch.save("scene/clip_MTL.txt", &mtl[..150]);
    assert!(scratch.run("scene").contains("clip_MTL.txt is damaged"));
}

#[test]
fn landsat_ard_has_its_bands_twice() {
    let cube = Cube::small(2);
    let scratch = Scratch::new();
    let name = "LC08_CU_003009_20200609_20210504_02_{}.TIF";
    cube.write_bands(&scratch, name, "SR_B4 SR_B5", TIFF);
    write_others(&scratch, name, "TOA_B4 TOA_B5 TOA_B9 BT_B10 ST_B10 QA_LINEAGE SZA VAA");
    flags(21824, 22280).write_bands(&scratch, name, "QA_PIXEL", TIFF);
    check_gain(&check(&scratch, "*.TIF", &cube, "B4 B5"), 0, 2.75e-5, -0.2);
    check_clouds(&scratch, "*.TIF", &cube);

    // Collection 1 is signed, so that 0 is a reflectance, and its quality layers come apart from its bands.
    let scratch = Scratch::new();
    let cube = cube.map(|band, x, y, value| if (band, x, y) == (0, 40, 40) { 0.0 } else { value });
    let name = |folder: &str| format!("{folder}/LT05_CU_022010_19841204_20170912_C01_V01_{{}}.tif");
    write_signed(&scratch, &cube, &name("bands"), "SRB3 SRB4");
    write_others(&scratch, &name("bands"), "TAB3 BTB6 LINEAGEQA RADSATQA SRCLOUDQA SOZ4 SEA4 ST EMIS");
    flags(66, 224).write_bands(&scratch, &name("quality"), "PIXELQA", TIFF);
    check_gain(&check(&scratch, "bands", &cube, "B3 B4"), 0, 1e-4, 0.0);
    check_clouds(&scratch, "bands quality", &cube);
}

#[test]
fn exports_from_earth_engine_are_known_by_their_bands() {
    let scratch = Scratch::new();
    let cube = Cube::small(8);
    let bands = "SR_B1 SR_B2 SR_B3 SR_B4 SR_B5 SR_B6 SR_B7 ST_B10 QA_PIXEL";
    write_stack(&scratch, &cube.and(&flags(21824, 22280)), "landsat.tif", bands);
    let model = check(&scratch, "landsat.tif", &cube.pick(0..7), "B1 B2 B3 B4 B5 B6 B7");
    assert_eq!(facts(&model, 3), "Landsat OLI, 655, -, surface reflectance");
    check_clouds(&scratch, "landsat.tif", &cube.pick(0..7));

    write_stack(&scratch, &cube.pick(0..5).and(&flags(0, 1024)), "sentinel.tif", "B4 B8A TCI_R MSK_CLDPRB class QA60");
    assert_eq!(facts(&check(&scratch, "sentinel.tif", &cube.pick(0..2), "B4 B8A"), 1), "Sentinel-2 MSI, 864.7, -, -");
    check_clouds(&scratch, "sentinel.tif", &cube.pick(0..2));

    write_stack(
        &scratch,
        &cube.pick(0..4).and(&flags(8, 9)),
        "modis.tif",
        "sur_refl_b01 sur_refl_b02 ViewZenith DayOfYear StateQA",
    );
    check_clouds(&scratch, "modis.tif", &cube.pick(0..2));
}

/// A Level 1C product of two bands, whose stored values are `cube` plus `offset`. Returns its folder.
pub fn write_safe(scratch: &Scratch, cube: &Cube, year: u32, offset: f64) -> String {
    let root = format!("S2B_MSIL1C_{year}.SAFE");
    let name = format!("T11SPD_{year}0701T182919");
    let stored = cube.map(|_, _, _, value| value + offset);
    stored.write_bands(scratch, &format!("{root}/GRANULE/L1C_T11SPD/IMG_DATA/{name}_{{}}.tif"), "B04 B8A", TIFF);
    let offsets = [3, 8].map(|id| format!("<RADIO_ADD_OFFSET band_id='{id}'>{}</RADIO_ADD_OFFSET>", -offset)).concat();
    let mtd = format!(
        "<n1:Product><PRODUCT_START_TIME>{year}-07-01T18:29:19.024Z</PRODUCT_START_TIME><IMAGE_FILE>{name}_B04</IMAGE_FILE>\
         <QUANTIFICATION_VALUE unit='none'>10000</QUANTIFICATION_VALUE>{offsets}\
         <Spectral_Information bandId='3' physicalBand='B4'><CENTRAL>665</CENTRAL></Spectral_Information></n1:Product>"
    );
    scratch.save(&format!("{root}/MTD_MSIL1C.xml"), mtd);
    root
}

#[test]
fn sentinel_2_level_1_has_its_offset_in_the_xml_and_its_clouds_apart() {
    let scratch = Scratch::new();
    let cube = Cube::small(2);
    let root = write_safe(&scratch, &cube.map(|_, _, _, value| value - 1000.0), 2023, 1000.0);
    let opaque = flags(0, 1).map(|_, x, _, value| if x < 40 { value } else { 0.0 });
    let cirrus = flags(0, 1).map(|_, x, _, value| if x < 40 { 0.0 } else { value });
    let masks = opaque.and(&cirrus).and(&flags(1, 1));
    masks.write::<u8>(&scratch.at(&format!("{root}/GRANULE/L1C_T11SPD/QI_DATA/MSK_CLASSI_B00.tif")), TIFF);
    for input in [root.clone(), format!("{root}/MTD_MSIL1C.xml"), format!("{root}/GRANULE/*/IMG_DATA/*")] {
        let model = check(&scratch, &input, &cube, "B4 B8A");
        assert_eq!(facts(&model, 0), "Sentinel-2 MSI, 665, 2023-07-01T18:29:19Z, top-of-atmosphere reflectance");
        check_gain(&model, 1, 1e-4, -0.1);
    }
    check_clouds(&scratch, &root, &cube);
}

#[test]
fn copies_of_sentinel_2_claim_no_offset() {
    let scratch = Scratch::new();
    let cube = Cube::small(2);
    let name = "S2A_11SMA_20230701_0_L2A/{}.tif";
    cube.write_bands(&scratch, name, "B04 B08", TIFF);
    write_others(&scratch, name, "AOT WVP CLD_20m SNW_20m");
    flags(4, 9).write_bands(&scratch, name, "SCL", TIFF);
    let description = &check(&scratch, "S2A*", &cube, "B4 B8").bands[0].description;
    assert_eq!((description.quantity, description.gain), (Some(Quantity::SurfaceReflectance), None));
    assert_eq!((description.fill, description.saturation), (Some(0.0), Some(65535.0)));
    check_clouds(&scratch, "S2A*", &cube);
}

#[test]
fn theia() {
    let scratch = Scratch::new();
    let cube = Cube::small(2);
    let name = |folder: &str| format!("{folder}/SENTINEL2A_20220417-104906-443_L2A_T31TCJ_C_V3-0_{{}}.tif");
    write_signed(&scratch, &cube, &name("scene"), "FRE_B2 FRE_B11");
    write_others(&scratch, &name("scene"), "SRE_B2 SRE_B11 ATB_R1");
    write_others(&scratch, &name("scene/MASKS"), "EDG_R1 MG2_R1 SAT_R1");
    flags(0, 3).write_bands(&scratch, &name("scene/MASKS"), "CLM_R1", TIFF);
    assert_eq!(
        facts(&check(&scratch, "scene", &cube, "B2 B11"), 0),
        "Sentinel-2 MSI, 492.7, 2022-04-17, surface reflectance"
    );
    check_clouds(&scratch, "scene", &cube);
}

#[test]
fn hls_whole_and_clipped() {
    let cube = Cube::small(2);
    for name in ["scene/HLS.L30.T11SMA.2021320T184337.v2.0.{}.tif", "scene/HLSL30.020_{}_doy2021320_aid0001_11N.tif"] {
        let scratch = Scratch::new();
        write_signed(&scratch, &cube, name, "B04 B05");
        write_others(&scratch, name, "B10 B11 SZA VAA");
        flags(64 + 32, 64 + 8).write_bands(&scratch, name, "Fmask", TIFF);
        assert_eq!(
            facts(&check(&scratch, "scene", &cube, "B4 B5"), 0),
            "Landsat OLI, 655, 2021-11-16, surface reflectance"
        );
        check_clouds(&scratch, "scene", &cube);
    }
}

#[test]
fn planetscope() {
    let scratch = Scratch::new();
    let cube = Cube::small(4);
    let name = |asset: &str| format!("order/PSScene/20230701_175959_12_24a1_3B_{asset}");
    cube.write::<u16>(&scratch.at(&name("AnalyticMS_clip.tif")), TIFF);
    cube.pick(0..3).as_bytes().write::<u8>(&scratch.at(&name("Visual_clip.tif")), TIFF);
    let mask =
        [(1, 0), (1, 1), (0, 0), (0, 0), (0, 0), (0, 1), (90, 80), (0, 2)].map(|(clear, cloud)| flags(clear, cloud));
    mask[1..]
        .iter()
        .fold(mask[0].clone(), |all, band| all.and(band))
        .write::<u8>(&scratch.at(&name("udm2_clip.tif")), TIFF);
    let band = "<ps:bandSpecificMetadata><ps:reflectanceCoefficient>2e-5</ps:reflectanceCoefficient></ps:bandSpecificMetadata>";
    scratch.save(
        &name("AnalyticMS_metadata_clip.xml"),
        format!("<ps:EarthObservation>{}</ps:EarthObservation>", band.repeat(4)),
    );
    let model = check(&scratch, "order", &cube, "blue green red nir");
    assert_eq!(facts(&model, 3), "PlanetScope, 865, 2023-07-01, top-of-atmosphere reflectance");
    check_gain(&model, 3, 2e-5, 0.0);
    check_clouds(&scratch, "order", &cube);

    let surface = Cube::scene(8, 90, 70, 1);
    surface.write::<u16>(&scratch.at(&name("AnalyticMS_SR_8b_clip.tif")), TIFF);
    check(&scratch, "order", &surface, "coastal_blue blue green_i green yellow red rededge nir");
}

#[test]
fn maxar() {
    let scratch = Scratch::new();
    let cube = Cube::small(4);
    let name =
        |kind: &str, code: &str| format!("order/012345678010_01_P001_{kind}/20JUN01183000-{code}-012345678010_01_P001");
    cube.write::<u16>(&scratch.at(&format!("{}.TIF", name("MUL", "M2AS"))), TIFF);
    cube.pick([0]).write::<u16>(&scratch.at(&format!("{}.TIF", name("PAN", "P2AS"))), TIFF);
    let picture = Storage { driver: "JPEG", grid: None, ..TIFF };
    cube.pick(0..3).as_bytes().write::<u8>(&scratch.at("order/012345678010_01_LAYOUT.JPG"), picture);
    cube.pick(0..3).as_bytes().write::<u8>(&scratch.at(&format!("{}-BROWSE.JPG", name("MUL", "M2AS"))), picture);
    let group = |band| {
        format!(
            "BEGIN_GROUP = BAND_{band}\n\tabsCalFactor = 1.0e-02;\n\teffectiveBandwidth = 5.0e-02;\nEND_GROUP = BAND_{band}\n"
        )
    };
    let image = "BEGIN_GROUP = IMAGE_1\n\tsatId = \"GE01\";\n\tfirstLineTime = 2020-06-01T18:30:00.1Z;\nEND_GROUP = IMAGE_1\nEND;";
    let imd = format!("{}.IMD", name("MUL", "M2AS"));
    scratch
        .save(&imd, format!("radiometricEnhancement = \"Off\";\n{}{image}", ["B", "G", "R", "N"].map(group).concat()));
    for input in ["order", "order/*/*.TIF", &imd] {
        let model = check(&scratch, input, &cube, "B G R N");
        assert_eq!(facts(&model, 3), "Maxar GE01, 850, 2020-06-01T18:30:00Z, radiance");
        check_gain(&model, 0, 0.2, 0.0);
    }
}

#[test]
fn pleiades() {
    let scratch = Scratch::new();
    let cube = Cube::small(6);
    let name = |kind: &str, mode: &str| {
        format!("order/IMG_PHR1A_{mode}_001/{kind}_PHR1A_{mode}_202001011030000_ORT_1234567101-2")
    };
    cube.pick(0..4).write::<u16>(&scratch.at(&format!("{}_R1C1.TIF", name("IMG", "MS"))), TIFF);
    cube.pick([0]).write::<u16>(&scratch.at(&format!("{}_R1C1.TIF", name("IMG", "P"))), TIFF);
    cube.pick(0..3)
        .as_bytes()
        .write::<u8>(&scratch.at(&format!("{}.JPG", name("PREVIEW", "MS"))), Storage { driver: "JPEG", ..TIFF });
    let radiance = "<Band_Radiance><BAND_ID>B2</BAND_ID><GAIN>10</GAIN><BIAS>3</BIAS></Band_Radiance>";
    let dim = format!("{}.XML", name("DIM", "MS"));
    scratch.save(
        &dim,
        format!("<Dimap_Document><RADIOMETRIC_PROCESSING>BASIC</RADIOMETRIC_PROCESSING>{radiance}</Dimap_Document>"),
    );
    for input in ["order", &dim] {
        let model = check(&scratch, input, &cube.pick(0..4), "red green blue nir");
        assert_eq!(facts(&model, 0), "Pléiades, 650, 2020-01-01, radiance");
        check_gain(&model, 0, 0.1, 3.0);
    }

    let name = |bands: &str| format!("neo/IMG_PNEO4_202206190946390_MS-FS_ORT_8dd7caa4_{bands}_R1C1.TIF");
    cube.pick(0..3).write::<u16>(&scratch.at(&name("NED")), TIFF);
    cube.pick(3..6).write::<u16>(&scratch.at(&name("RGB")), TIFF);
    check(&scratch, "neo", &cube, "nir rededge deep_blue red green blue");
}

#[test]
fn modis_and_viirs_as_files() {
    let cube = Cube::small(2);
    let deliveries = [
        (
            "MOD09A1.A2022033.h19v10.061.2022042000000_sur_refl_{}.tif",
            "b01 b02",
            "szen raz qc_500m day_of_year",
            "state_500m",
        ),
        (
            "MOD09GA.061_{}_doy2022033_aid0001.tif",
            "sur_refl_b01_1 sur_refl_b02_1",
            "obscov_500m_1 Range_1 gflags_1",
            "state_1km_1",
        ),
        (
            "VNP09A1.A2022033.h19v10.002.2022042000000_{}.tif",
            "SurfReflect_M5 SurfReflect_M10",
            "SolarZenith SurfReflect_QC",
            "SurfReflect_State",
        ),
    ];
    let expected = [("B1 B2", "MODIS, 645"), ("B1 B2", "MODIS, 645"), ("M5 M10", "VIIRS, 672")];
    for ((name, bands, others, state), (expected_names, first)) in deliveries.into_iter().zip(expected) {
        let scratch = Scratch::new();
        write_signed(&scratch, &cube, name, bands);
        write_others(&scratch, name, others);
        // A state of 3 is not set, and taken as clear.
        flags(8 + 3, 8 + 2).write_bands(&scratch, name, state, TIFF);
        assert_eq!(
            facts(&check(&scratch, "*.tif", &cube, expected_names), 0),
            format!("{first}, 2022-02-02, surface reflectance")
        );
        check_clouds(&scratch, "*.tif", &cube);
    }
}

#[test]
fn modis_vegetation_indices_and_a_divisor_tagged_as_the_scale() {
    let scratch = Scratch::new();
    let cube = Cube::small(2);
    let name = "indices/MOD13Q1.A2022033.h19v10.061.2022050000000_250m_16_days_{}.tif";
    write_signed(&scratch, &cube, name, "EVI NDVI");
    write_others(&scratch, name, "VI_Quality sun_zenith_angle composite_day_of_the_year");
    flags(1, 3).write_bands(&scratch, name, "pixel_reliability", TIFF);
    check_clouds(&scratch, "indices", &cube);

    cube.write_with::<i16>(&scratch.at("MOD09Q1.A2022033.h19v10.061.tif"), TIFF, |dataset| {
        for (band, name) in dataset.rasterbands().zip(["sur_refl_b01", "sur_refl_b02"]) {
            let mut band = band.unwrap();
            band.set_description(name).and_then(|()| band.set_scale(10_000.0)).unwrap();
        }
    });
    let model = scratch.model("MOD09Q1*");
    let description = &model.bands[0].description;
    assert_close([description.gain.unwrap() * model.mean()[0]], [1e-4 * cube.statistics().1[0]], 1e-9);
}

#[test]
fn goes_abi() {
    if lacks_driver("netCDF") {
        return;
    }
    let scratch = Scratch::new();
    let cube = Cube::small(4);
    let name = |folder: &str, product: &str| {
        format!("{folder}/OR_ABI-{product}_G16_s20231821801172_e20231821803545_c20231821803581.nc")
    };
    for (band, channel) in ["C02", "C03", "C13"].iter().enumerate() {
        write_variables(&scratch, &cube.pick([band, 3]), &name("single", &format!("L1b-RadC-M6{channel}")), "Rad DQF");
    }
    write_variables(&scratch, &flags(0, 1).and(&flags(0, 0)), &name("single", "L2-ACMC-M6"), "BCM DQF");
    let model = check(&scratch, "single", &cube.pick(0..2), "C02 C03");
    assert_eq!(facts(&model, 0), "GOES ABI, 640, 2023-07-01T18:01:17Z, radiance");
    assert_eq!(reason(&model, "C13"), "thermal band");
    check_clouds(&scratch, "single", &cube.pick(0..2));

    write_variables(&scratch, &cube, &name("all", "L2-MCMIPC-M6"), "CMI_C01 DQF_C01 CMI_C02 CMI_C07");
    check(&scratch, "all", &cube.pick([0, 2]), "C01 C02");
    check(&scratch, "all --bands 7,C02", &cube.pick([3, 2]), "C07 C02");
}

#[test]
fn olci() {
    if lacks_driver("netCDF") {
        return;
    }
    let scratch = Scratch::new();
    let cube = Cube::small(4);
    let name = |file: &str| format!("S3A_OL_2_WFR____20230701T101010_20230701T101310_MAR_O_NT_003.SEN3/{file}");
    write_variables(
        &scratch,
        &cube.pick([0, 2]),
        &name("Oa01_reflectance.nc"),
        "Oa01_reflectance Oa01_reflectance_err",
    );
    write_variables(&scratch, &cube.pick([1]), &name("Oa21_reflectance.nc"), "Oa21_reflectance");
    write_variables(&scratch, &cube, &name("removed_pixels.nc"), "Oa01_radiance altitude");
    write_variables(&scratch, &cube, &name("chl_nn.nc"), "CHL_NN CHL_NN_err");
    write_variables(&scratch, &flags(2, 2 + 8), &name("wqsf.nc"), "WQSF");
    scratch.save(&name("time_coordinates.nc"), [1, 2, 3]);
    scratch.save(&name("xfdumanifest.xml"), "<XFDU/>");
    for input in ["S3A*", "S3A*/*", "S3A*/xfdumanifest.xml"] {
        let model = check(&scratch, input, &cube.pick(0..2), "Oa01 Oa21");
        assert_eq!(facts(&model, 1), "Sentinel-3 OLCI, 1020, 2023-07-01T10:10:10Z, surface reflectance");
    }
    check_clouds(&scratch, "S3A*", &cube.pick(0..2));
}

#[test]
fn aster() {
    let scratch = Scratch::new();
    let cube = Cube::small(4);
    let name = "bands/AST_L1T_00405032000040446_20250409135350_{}.tif";
    write_signed(&scratch, &cube, name, "VNIR_B01 VNIR_B02 VNIR_B03N SWIR_B04");
    write_others(&scratch, name, "VNIR_B03B TIR_B10 V T");
    assert_eq!(facts(&check(&scratch, "bands/*", &cube, "B1 B2 B3 B4"), 2), "ASTER, 820, 2000-05-03T04:04:46Z, counts");

    cube.pick(0..3).write_with::<u16>(
        &scratch.at("AST_L1T_00305032000040446_20150409135350-VNIR.tif"),
        TIFF,
        |dataset| {
            dataset.set_metadata_item("INCL3N", "0.862", "").unwrap();
        },
    );
    check_gain(&check(&scratch, "AST*", &cube.pick(0..3), "B1 B2 B3"), 2, 0.862, -0.862);
}

#[test]
fn enmap_and_desis() {
    let scratch = Scratch::new();
    let cube = Cube::small(5);
    let xml = |entry: &str, gain: &str, offset: &str| {
        let band = |nm: u32| {
            format!(
                "<{entry}><wavelengthCenterOfBand>{nm}</wavelengthCenterOfBand><{gain}>2e-5</{gain}><{offset}>0</{offset}></{entry}>"
            )
        };
        format!(
            "<level_X><bandCharacterisation>{}</bandCharacterisation></level_X>",
            [420, 500, 600, 700, 900].map(band).concat()
        )
    };
    let name = "enmap/ENMAP01-____L1C-DT0000001234_20240101T103000Z_001_V010400_20240102T000000Z-{}.TIF";
    cube.write::<u16>(&scratch.at(&name.replace("{}", "SPECTRAL_IMAGE")), TIFF);
    write_others(&scratch, name, "QL_VNIR QL_PIXELMASK QL_QUALITY_HAZE");
    flags(0, 1).and(&flags(0, 0)).write_bands(&scratch, name, "QL_QUALITY_CLOUDSHADOW QL_QUALITY_CLOUD", TIFF);
    scratch.save(&name.replace("{}.TIF", "METADATA.XML"), xml("bandID", "GainOfBand", "OffsetOfBand"));
    let model = scratch.model("enmap/*METADATA.XML");
    assert_eq!(facts(&model, 4), "EnMAP, 900, 2024-01-01T10:30:00Z, radiance");
    check_gain(&model, 4, 0.02, 0.0);
    check_clouds(&scratch, "enmap", &cube);

    let name = |layer: &str| format!("desis/DESIS-HSI-L2A-DT0707652640_011-20220404T193259-V0220-{layer}");
    cube.write::<i16>(&scratch.at(&name("SPECTRAL_IMAGE.tif")), TIFF);
    cube.write::<i16>(&scratch.at(&name("QL_QUALITY.tif")), TIFF);
    let classes = flags(0, 0).and(&flags(1, 0)).and(&flags(0, 1)).pick([0, 1, 0, 0, 0, 2, 0, 0, 1, 1]);
    classes.write::<u8>(&scratch.at(&name("QL_QUALITY-2.tif")), TIFF);
    scratch.save(&name("METADATA.xml"), xml("band", "gainOfBand", "offsetOfBand"));
    assert_eq!(facts(&scratch.model("desis"), 0), "DESIS, 420, 2022-04-04T19:32:59Z, surface reflectance");
    check_clouds(&scratch, "desis", &cube);
}

#[test]
fn aviris_and_any_cube_beside_files_without_wavelengths() {
    let cube = Cube::small(4);
    for (name, others, first) in [
        ("ang20190624t214359_rdn_v2u1_{}", ["glt", "obs_ort"], Some("AVIRIS-NG, 400, 2019-06-24T21:43:59Z, radiance")),
        ("f080611t01p00r07rdn_c_sc01_ort_{}", ["igm", "h2o"], Some("AVIRIS, 400, 2008-06-11, radiance")),
        ("flight_{}", ["geometry", "lines"], None),
    ] {
        let scratch = Scratch::new();
        let name = |layer: &str| format!("line/{}", name.replace("{}", layer));
        let envi = Storage { driver: "ENVI", ..TIFF };
        cube.write::<f32>(&scratch.at(&name("img")), envi);
        scratch.save(&name("img.hdr"), scratch.text(&name("img.hdr")) + "wavelength = {400, 900, 1400, 1900}\n");
        for other in others {
            Cube::scene(3, 90, 70, 9).write::<f32>(&scratch.at(&name(other)), envi);
        }
        let model = scratch.model("line");
        cube.assert_described_by(&model);
        assert_eq!(first.map(|_| facts(&model, 0)).as_deref(), first);
    }
}

#[test]
fn a_browser_s_download_keeps_only_its_raw_bands() {
    let scratch = Scratch::new();
    let cube = Cube::small(2);
    let name = "download/2018-12-01-00_00_2018-12-01-23_59_Sentinel-2_L2A_{}.tiff";
    cube.write_bands(&scratch, name, "B04_(Raw) B08_(Raw)", TIFF);
    write_others(&scratch, name, "NDVI Moisture_index False_color_(urban)");
    let model = check(&scratch, "download", &cube, "B4 B8");
    assert_eq!(facts(&model, 0), "Sentinel-2 MSI, 664.6, 2018-12-01, surface reflectance");
    check_gain(&model, 0, 1.0 / 65535.0, 0.0);
}

#[test]
fn sentinel_2_as_eopf_zarr() {
    let scratch = Scratch::new();
    let cube = Cube::small(4);
    let within = |name: &str, inside: String| format!("<Group name='{name}'>{inside}</Group>");
    let groups = [
        within("measurements", within("reflectance", group("r20m", &cube.pick(0..2), "b02 b8a"))),
        within("conditions", within("mask", group("r20m", &flags(4, 9), "scl"))),
        within("quality", within("mask", group("r20m", &cube.pick(2..4), "b02 aot"))),
    ];
    write_container(
        &scratch,
        "Zarr",
        "S2A_MSIL2A_20250601T101041_N0511_R022_T32TQM.zarr",
        &within("/", groups.concat()),
    );
    let model = check(&scratch, "*.zarr", &cube.pick(0..2), "B2 B8A");
    assert_eq!(facts(&model, 1), "Sentinel-2 MSI, 864.7, 2025-06-01T10:10:41Z, surface reflectance");
    check_clouds(&scratch, "*.zarr", &cube.pick(0..2));
}

#[test]
fn viirs_daily_at_two_resolutions_without_georeferencing() {
    if lacks_driver("netCDF") {
        return;
    }
    let scratch = Scratch::new();
    let cube = Cube::small(3);
    let variables = "SurfReflect_M10_1 SurfReflect_M5_1 obscov_1km_1 SurfReflect_QF1_1 SurfReflect_QF2_1";
    let coarse = group("Grid_1km", &cube.and(&flags(7, 7)).and(&flags(0, 8)), variables);
    let fine = group("Grid_500m", &Cube::scene(1, 180, 140, 1), "SurfReflect_I1_1");
    write_container(
        &scratch,
        "netCDF",
        "VNP09GA.A2022033.h19v10.002.nc",
        &format!("<Group name='/'>{coarse}{fine}</Group>"),
    );
    check(&scratch, "VNP*", &cube.pick([1, 0]), "M5 M10");
    check_clouds(&scratch, "VNP*", &cube.pick([1, 0]));
}

#[test]
fn an_order_s_tiles_are_read_as_one_image() {
    let scratch = Scratch::new();
    let cube = Cube::small(4);
    let mut til = String::from("numTiles = 2;\n");
    let mut files = String::new();
    for (column, left) in [(1, 0), (2, 45)] {
        let tile = cube.regridded(45, 70, |x, y| (x + left, y));
        let storage = Storage { grid: Some([GRID[0] + 30.0 * left as f64, 30.0, 0.0, GRID[3], 0.0, -30.0]), ..TIFF };
        let name = format!("20JUN01183000-M2AS_R1C{column}-012345678010_01_P001.TIF");
        tile.write::<u16>(&scratch.at(&format!("maxar/{name}")), storage);
        til += &format!(
            "BEGIN_GROUP = TILE_{column}\n filename = \"{name}\";\n ULColOffset = {left};\n ULRowOffset = 0;\n \
             LRColOffset = {};\n LRRowOffset = 69;\nEND_GROUP = TILE_{column}\n",
            left + 44
        );
        let name = format!("IMG_PHR1A_MS_202001011030000_ORT_1-2_R1C{column}.TIF");
        tile.write::<u16>(&scratch.at(&format!("airbus/{name}")), storage);
        files += &format!("<Data_File tile_R='1' tile_C='{column}'><DATA_FILE_PATH href='{name}'/></Data_File>");
    }
    let name = "maxar/20JUN01183000-M2AS-012345678010_01_P001";
    scratch.save(&format!("{name}.TIL"), til + "END;\n");
    scratch.save(&format!("{name}.IMD"), "numRows = 70;\nnumColumns = 90;\nbitsPerPixel = 16;\nEND;\n");
    for input in ["maxar", "maxar/*", "maxar/*.IMD"] {
        check(&scratch, input, &cube, "B G R N");
    }

    let dimensions = "<NROWS>70</NROWS><NCOLS>90</NCOLS><NBANDS>4</NBANDS><Tile_Set><Regular_Tiling>\
        <NTILES_SIZE nrows='70' ncols='45'/><NTILES_COUNT ntiles_R='1' ntiles_C='2'/></Regular_Tiling></Tile_Set>";
    let dim = format!(
        "<?xml version='1.0'?><Dimap_Document><Metadata_Identification><METADATA_FORMAT version='2.0'>DIMAP</METADATA_FORMAT>\
         </Metadata_Identification><Raster_Data><Data_Access><Data_Files>{files}</Data_Files></Data_Access>\
         <Raster_Dimensions>{dimensions}</Raster_Dimensions></Raster_Data></Dimap_Document>"
    );
    scratch.save("airbus/DIM_PHR1A_MS_202001011030000_ORT_1-2.XML", dim);
    for input in ["airbus", "airbus/*.XML"] {
        check(&scratch, input, &cube, "red green blue nir");
    }
}
