//! The main job through the library: `cargo run --release --example principal_components`.

use pcimage::{Array, Options};

fn main() -> pcimage::Result<()> {
    let options = Options { out: Some("out/example".into()), ..Options::default() };
    let model = pcimage::pca("sample_scenes/olinda", &options)?;
    for component in &model.components {
        println!("{}: {:.1}%", component.name, component.variance_percent);
    }

    // Two bands of six pixels, one band after the other.
    let samples: [u8; 12] = [19, 22, 6, 3, 2, 20, 12, 6, 9, 15, 13, 5];
    let model = pcimage::pca(Array::matrix(&samples, 2)?, &Options::default())?;
    println!("\n{model}");
    Ok(())
}
