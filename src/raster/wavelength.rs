//! Wavelengths and band widths in nanometres, from the units that files give them in.

use crate::band::Description;

/// No optical band is under 30 nm or over 30 µm, so a smaller number is in micrometres and a larger one is not.
const SHORTEST_NANOMETRES: f64 = 30.0;
/// The speed of light, in nanometres times gigahertz.
const LIGHT_SPEED: f64 = 299_792_458.0;

impl Description {
    /// A band of this centre and width. Nothing is known of it if the unit is not one of wavelength, such as `Index`.
    pub(crate) fn spectral(centre: f64, width: Option<f64>, unit: &str) -> Self {
        let Some(wavelength) = nanometres(centre, unit).filter(|length| length.is_normal() && *length > 0.0) else {
            return Self::default();
        };
        // A width is the same share of its centre in any unit.
        let fwhm = width.map(|width| width * (wavelength / centre)).filter(|width| width.is_normal() && *width > 0.0);
        Self { wavelength: Some(wavelength), fwhm, ..Self::default() }
    }
}

fn nanometres(value: f64, unit: &str) -> Option<f64> {
    let unit = unit.trim().to_lowercase().replace("metre", "meter");
    match unit.trim_end_matches('s') {
        // Headers often leave the unit out, or mix these two up.
        "" | "unknown" | "<unspecified>" | "nm" | "nanometer" | "um" | "µm" | "μm" | "micrometer" | "micron" => {
            Some(if value < SHORTEST_NANOMETRES { value * 1e3 } else { value })
        }
        "angstrom" => Some(value / 10.0),
        "mm" | "millimeter" => Some(value * 1e6),
        "cm" | "centimeter" => Some(value * 1e7),
        "m" | "meter" => Some(value * 1e9),
        "wavenumber" | "cm-1" | "cm^-1" | "1/cm" => Some(1e7 / value),
        "ghz" => Some(LIGHT_SPEED / value),
        "mhz" => Some(1e3 * LIGHT_SPEED / value),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_gives_nanometres() {
        for (centre, unit) in
            [(2000.0, "Nanometers"), (2.0, "Micrometers"), (2.0, ""), (2e-6, "m"), (5000.0, "Wavenumber")]
        {
            let band = Description::spectral(centre, Some(centre / 100.0), unit);
            assert_eq!([band.wavelength, band.fwhm].map(|length| length.unwrap().round()), [2000.0, 20.0], "{unit}");
        }
        assert_eq!(Description::spectral(3.0, None, "Index"), Description::default());
    }
}
