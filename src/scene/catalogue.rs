//! Every layer of the inputs: its name, its scene, its place in the order, and whether it is a measured band.

use std::collections::HashMap;
use std::path::PathBuf;

use super::files::{self, File};
use super::products::{self, AUXILIARY, CLASSES, CloudFlags, LayerName, PREVIEW, Product, QUALITY, Role};
use crate::band::Description;
use crate::error::{Error, Result, refuse};
use crate::message::Message;
use crate::model::Band;
use crate::number::SampleType;
use crate::options::Options;
use crate::raster::{Address, Raster};
use crate::select::{AvailableBands, BandInfo, SkipReason};
use crate::stream::Resources;

pub struct Layer {
    /// Indexes of its raster, and of its band in that.
    pub raster: usize,
    pub band: usize,
    /// Which set of inputs it came with.
    pub set: usize,
    /// Equal for the layers of one scene.
    pub scene: String,
    pub product: Option<&'static Product>,
    role: Role,
    is_alpha_mask: bool,
}

pub struct Catalogue {
    /// One candidate per layer.
    pub available: AvailableBands,
    /// One line for each decision about the files.
    pub(super) decisions: Vec<Message>,
    pub(super) layers: Vec<Layer>,
    pub(super) rasters: Vec<Raster>,
    pub(super) mask: Option<Raster>,
}

impl Catalogue {
    pub fn open(sets: &[&[PathBuf]], options: &Options, resources: &Resources) -> Result<Self> {
        let (mut layers, mut rasters, mut candidates, mut side_files) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (set, paths) in sets.iter().enumerate() {
            let (mut files, skipped) = files::open(paths, &resources.workers)?;
            let is_plain = |file: &File| file.raster.palette.is_none() && !matches!(file.name.role, Role::Other(..));
            if !files.iter().any(|file| is_plain(file) && !file.raster.made_by_pcimage) {
                files.iter_mut().for_each(|file| file.raster.expand_palette());
            }
            let mut own = Vec::new();
            for (index, file) in files.iter().enumerate() {
                own.extend(layers_of(file, rasters.len() + index, set, resources)?);
            }
            let file_of = |layer: &Layer| &files[layer.raster - rasters.len()];
            put_in_order(&mut own, |layer| file_of(layer).raster.bands.len() == 1 || file_of(layer).is_variable);
            let mut offered: Vec<_> =
                own.iter().map(|layer| candidate(layer, file_of(layer), &own, &file_of)).collect();
            offered
                .iter_mut()
                .zip(layers.len() + 1..)
                .for_each(|(candidate, position)| candidate.band.position = Some(position));
            candidates.push(offered);
            layers.extend(own);
            side_files.extend(skipped);
            rasters.extend(files.into_iter().map(|file| file.raster));
        }
        let open_mask = |path: &PathBuf| {
            let special = (!path.exists()).then(|| Address::special(&path.to_string_lossy())).flatten();
            let raster = Raster::open(&special.unwrap_or_else(|| Address::local(path)))?;
            if raster.bands.is_empty() {
                Err(Error::file(&raster.address, "--mask needs one raster, not a container"))
            } else {
                Ok(raster)
            }
        };
        Ok(Self {
            available: AvailableBands::new(candidates, side_files),
            layers,
            rasters,
            mask: options.mask.as_ref().map(open_mask).transpose()?,
            decisions: Vec::new(),
        })
    }

    /// Refuses layers whose pixels are not real numbers.
    pub fn check_real(&self, used: &[usize]) -> Result<()> {
        used.iter()
            .map(|&index| &self.layers[index])
            .try_for_each(|layer| self.rasters[layer.raster].sample_type(layer.band).map(drop))
    }

    /// The stored values that are no measurement in a layer, by its product, whatever the file declares.
    pub(super) fn product_fill(&self, layer: usize) -> Vec<f64> {
        let zero_is_fill = self.layers[layer].product.is_some_and(|product| product.zero_is_fill);
        if zero_is_fill { vec![0.0] } else { Vec::new() }
    }

    /// The files that hold these layers, or their addresses if they are not on this machine.
    pub fn origins(&self, used: &[usize]) -> Vec<PathBuf> {
        let addresses = used.iter().map(|&index| &self.rasters[self.layers[index].raster].address);
        addresses.map(|address| address.container.clone().unwrap_or_else(|| address.to_string().into())).collect()
    }

    /// Every file that reading these layers touches.
    pub fn files_read(&self, used: &[usize]) -> Vec<PathBuf> {
        let is_read =
            |(index, layer): &(usize, &Layer)| used.contains(index) || matches!(layer.role, Role::Other(_, Some(_)));
        let mut rasters: Vec<usize> =
            self.layers.iter().enumerate().filter(is_read).map(|(_, layer)| layer.raster).collect();
        rasters.dedup();
        let rasters = rasters.into_iter().map(|index| &self.rasters[index]).chain(&self.mask);
        rasters.flat_map(|raster| raster.files.iter().chain(&raster.address.container)).cloned().collect()
    }

    /// The band that masks a raster. `trust_tag` spares a tile from being judged by its own few pixels.
    pub(super) fn alpha_mask(&self, raster: usize, used: &[usize], trust_tag: bool) -> Option<usize> {
        let masks = |(index, layer): &(usize, &Layer)| {
            layer.raster == raster
                && (layer.is_alpha_mask || trust_tag && self.rasters[raster].bands[layer.band].tagged_alpha)
                && !used.contains(index)
        };
        self.layers.iter().enumerate().find(masks).map(|(_, layer)| layer.band)
    }

    /// The layer that flags each used scene's clouds. If they are `required`, a scene without one is an error.
    pub(super) fn cloud_layers(&self, used: &[usize], required: bool) -> Result<Vec<(&Layer, CloudFlags)>> {
        let flags = |layer: &Layer| if let Role::Other(_, flags) = layer.role { flags } else { None };
        let all: Vec<(&Layer, CloudFlags)> =
            self.layers.iter().filter_map(|layer| Some((layer, flags(layer)?))).collect();
        let raster = |layer: &Layer| &self.rasters[layer.raster];
        let mut found: Vec<(&Layer, CloudFlags)> = Vec::new();
        for band in used.iter().map(|&index| &self.layers[index]) {
            let finest = |near: &dyn Fn(&Layer) -> bool| {
                let area = |layer: &Layer| raster(layer).grid.placement.pixel_area();
                all.iter().filter(|(layer, _)| near(layer)).min_by(|a, b| area(a.0).total_cmp(&area(b.0)))
            };
            // Files such as red.tif and SCL.tif share no name, only a folder.
            let is_unclaimed = |layer: &Layer| !used.iter().any(|&index| self.layers[index].scene == layer.scene);
            let beside = |layer: &Layer| {
                layer.set == band.set
                    && raster(layer).address.folder() == raster(band).address.folder()
                    && is_unclaimed(layer)
            };
            match finest(&|layer| layer.scene == band.scene).or_else(|| finest(&beside)) {
                Some(own) if !found.iter().any(|other| std::ptr::eq(other.0, own.0)) => found.push(*own),
                // A band with no number, such as a terrain model, has no clouds of its own.
                None if required && (all.is_empty() || matches!(band.role, Role::Numbered(_))) => {
                    refuse!(
                        "--mask-clouds needs the QA_PIXEL, BQA or SCL layer of {} among the inputs",
                        raster(band).address
                    )
                }
                _ => {}
            }
        }
        Ok(found)
    }
}

fn layers_of(file: &File, raster: usize, set: usize, resources: &Resources) -> Result<Vec<Layer>> {
    let (address, single) = (&file.raster.address, file.raster.bands.len() == 1);
    let folder = ["R10m", "R20m", "R60m"]
        .iter()
        .find_map(|name| address.folder().strip_suffix(name))
        .unwrap_or(address.folder());
    let scene = if single && !file.is_variable {
        format!("{set}:{folder}/{}", file.name.scene)
    } else {
        format!("{set}:{address}")
    };
    let (by_name, by_folder) =
        (products::product(address.file_name()), address.folder().rsplit('/').take(6).find_map(products::product));
    let layer = |(band, facts): (usize, &crate::raster::BandFacts)| {
        let role = match file.name.role {
            Role::Other(..) => file.name.role,
            Role::Numbered(_) if single || file.is_variable => file.name.role,
            // Descriptions often end in a wavelength, as in "band 7 (448 Nanometers)".
            _ => LayerName::parse(facts.description.split(" (").next().unwrap_or_default()).role,
        };
        // An index or a terrain model that is named after its scene is no band of the product, but a stack of counts is.
        let (is_numbered, holds_counts) =
            (matches!(role, Role::Numbered(_)), matches!(facts.sample_type, Some(SampleType::U8 | SampleType::U16)));
        let product = by_name
            .filter(|_| is_numbered || holds_counts && !single)
            .or(by_folder.filter(|_| is_numbered && holds_counts));
        let is_alpha_mask =
            facts.tagged_alpha && !single && super::alpha::is_mask(&file.raster, band, resources.memory)?;
        Ok(Layer { raster, band, set, scene: scene.clone(), product, role, is_alpha_mask })
    };
    file.raster.bands.iter().enumerate().map(layer).collect()
}

/// A scene's numbered files gather where the first of them was typed, in band order. All else stays as typed.
fn put_in_order(layers: &mut Vec<Layer>, has_own_file: impl Fn(&Layer) -> bool) {
    let mut starts = HashMap::new();
    let mut key = |(typed, layer): (usize, &Layer)| match layer.role {
        Role::Numbered(number) if has_own_file(layer) => {
            (*starts.entry(layer.scene.clone()).or_insert(typed), Some(number))
        }
        _ => (typed, None),
    };
    let mut keyed: Vec<_> = layers.drain(..).enumerate().map(|(typed, layer)| (key((typed, &layer)), layer)).collect();
    keyed.sort_by_key(|entry| entry.0);
    layers.extend(keyed.into_iter().map(|entry| entry.1));
}

fn candidate<'a>(layer: &Layer, file: &File, all: &[Layer], file_of: &impl Fn(&Layer) -> &'a File) -> BandInfo {
    let (facts, single) = (&file.raster.bands[layer.band], file.raster.bands.len() == 1);
    let skip = default_skip(layer, file, all, file_of);
    let number = if let Role::Numbered(number) = layer.role { Some(number) } else { None };
    let stem = if matches!(file.name.role, Role::Measured) { &file.stem } else { &file.name.suffix };
    let name = match number {
        Some(number) if !matches!(skip, Some((SkipReason::Copy, _))) => number.to_string(),
        _ if single && (facts.description.is_empty() || file.name.role != Role::Measured) => stem.clone(),
        _ if facts.description.is_empty() => format!("{stem}_{}", layer.band + 1),
        _ => facts.description.clone(),
    };
    let address = &file.raster.address;
    let fill = layer.product.filter(|product| product.zero_is_fill).map(|_| 0.0);
    let by_product = Description { fill, ..Description::default() }.credited_to("sensor table");
    let own_file = [file.stem.as_str(), &file.name.suffix, address.file_name()].into_iter().filter(|_| single);
    BandInfo {
        band: Band {
            file: Some(address.to_string()),
            band: Some(layer.band + 1),
            description: facts.declared.clone().or(by_product),
            signature: facts.signature.clone(),
            ..Band::named(name)
        },
        number,
        aliases: own_file
            .chain([facts.description.as_str()])
            .filter(|alias| !alias.is_empty())
            .map(String::from)
            .collect(),
        skip: skip.map(|(ground, reason)| (ground, reason.into())),
        shared_name: None,
    }
}

/// Why a layer is not a band unless it is asked for.
fn default_skip<'a>(
    layer: &Layer,
    file: &File,
    all: &[Layer],
    file_of: &impl Fn(&Layer) -> &'a File,
) -> Option<(SkipReason, &'static str)> {
    let raster = &file.raster;
    let others = || all.iter().filter(|other| other.raster != layer.raster && !matches!(other.role, Role::Other(..)));
    let is_numbered = |layer: &Layer| matches!(layer.role, Role::Numbered(_));
    let by_name = |reason| Some((SkipReason::Name, reason));
    if layer.is_alpha_mask {
        return Some((SkipReason::Flag, "alpha band, used as a mask"));
    }
    if raster.bands[layer.band].bad {
        return Some((SkipReason::Flag, "flagged bad"));
    }
    if raster.made_by_pcimage {
        return by_name("made by pcimage");
    }
    if let Role::Other(reason, _) = layer.role {
        return by_name(reason);
    }
    if raster.palette.is_some() && raster.bands.len() == 1 {
        return by_name(CLASSES);
    }
    let Role::Numbered(number) = layer.role else {
        if file.is_variable && others().any(|other| other.scene == layer.scene && is_numbered(other)) {
            return by_name(AUXILIARY);
        }
        // A picture among measurements: a photograph's format, or three bytes under a product's name.
        let is_photo = |raster: &Raster| matches!(raster.address.extension().as_str(), "jpg" | "jpeg" | "png");
        let is_colour = (3..=4).contains(&raster.bands.len()) && raster.bands[0].sample_type == Some(SampleType::U8);
        let outranks = |other: &Layer| {
            let theirs = &file_of(other).raster;
            let better =
                is_colour && is_numbered(other) || theirs.grid.is_georeferenced() && !raster.grid.is_georeferenced();
            is_photo(raster) && !is_photo(theirs) && better
                || is_colour && other.product.is_some() && is_numbered(other) && products::product(&file.stem).is_some()
        };
        return ((is_colour || is_photo(raster)) && others().any(outranks)).then_some((SkipReason::Name, PREVIEW));
    };
    let area = |raster: &Raster| {
        if raster.grid.is_placed {
            raster.grid.placement.pixel_area()
        } else {
            (raster.grid.window().pixels() as f64).recip()
        }
    };
    if others().any(|other| {
        other.role == layer.role && other.scene == layer.scene && 1.01 * area(&file_of(other).raster) < area(raster)
    }) {
        return Some((SkipReason::Copy, "coarser copy"));
    }
    let product = layer.product.filter(|_| all.iter().any(|other| matches!(other.role, Role::Other(QUALITY, _))))?;
    let left_out = [(product.thermal, "thermal band"), (product.panchromatic, "panchromatic band")];
    left_out.into_iter().find(|kind| kind.0.contains(&number.major)).and_then(|kind| by_name(kind.1))
}
