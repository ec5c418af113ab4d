//! Sorting changed pixels into kinds, by k-means on the way in which they changed.

use super::affine::Affine;
use super::change_map::CHANGED;
use super::sample::gathered;
use crate::buffer::Buffer;
use crate::chunk::Chunk;
use crate::window::Window;

/// The most kinds that are found unasked. A legend of more is hard to read.
const MOST_UNASKED: usize = 6;
/// Unasked, kinds point at least 60 degrees apart...
const GREATEST_COSINE: f64 = 0.5;
/// ...and each holds this share of the change.
const LEAST_SHARE: f64 = 0.02;
/// How much longer a signature is for a change that is e times stronger. It is small, so that direction comes first.
const LENGTH_PER_STRENGTH: f64 = 0.25;
/// How many signatures are tried as the start of each new cluster.
const SEEDS: usize = 12;
/// Rounds of k-means.
const ROUNDS: usize = 12;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Turns the differences whose squares sum to Z into a signature: their direction, with a length that is 1 up to the
/// `limit` of Z and then grows slowly. So the faint edge of a patch is of the same kind as its middle.
pub fn to_signature(differences: &mut [f64], limit: f64) {
    let length = dot(differences, differences).sqrt().max(f64::MIN_POSITIVE.sqrt());
    let wanted = 1.0 + LENGTH_PER_STRENGTH * (length / limit.sqrt()).max(1.0).ln();
    for difference in differences {
        *difference *= wanted / length;
    }
}

/// The index of the centre that is nearest to a signature, and its squared distance.
fn nearest(centres: &[Vec<f64>], signature: &[f64]) -> (usize, f64) {
    let distances = centres.iter().map(|centre| squared_distance(centre, signature)).enumerate();
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}

/// Signatures that are alike.
struct Cluster {
    centre: Vec<f64>,
    members: usize,
}

/// The clusters of the signatures that are nearest to each centre, the largest first.
fn regrouped(signatures: &[Vec<f64>], centres: &[Vec<f64>]) -> Vec<Cluster> {
    let empty = |centre: &Vec<f64>| Cluster { centre: vec![0.0; centre.len()], members: 0 };
    let mut clusters: Vec<Cluster> = centres.iter().map(empty).collect();
    for signature in signatures {
        let cluster = &mut clusters[nearest(centres, signature).0];
        cluster.members += 1;
        let share = (cluster.members as f64).recip();
        for (mean, value) in cluster.centre.iter_mut().zip(signature) {
            *mean += (value - *mean) * share;
        }
    }
    clusters.retain(|cluster| cluster.members > 0);
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.members));
    clusters
}

fn centres_of(clusters: &[Cluster]) -> Vec<Vec<f64>> {
    clusters.iter().map(|cluster| cluster.centre.clone()).collect()
}

/// The signature that, as one more centre, brings all of them nearest to one.
/// The farthest is only one of the candidates, since it is often a lone pixel.
fn best_seed<'a>(signatures: &'a [Vec<f64>], centres: &[Vec<f64>]) -> Option<&'a Vec<f64>> {
    let distances: Vec<f64> = signatures.iter().map(|signature| nearest(centres, signature).1).collect();
    let farthest = (0..signatures.len()).max_by(|&a, &b| distances[a].total_cmp(&distances[b]))?;
    let candidates = (0..signatures.len()).step_by(signatures.len().div_ceil(SEEDS)).chain([farthest]);
    let gain = |seed: usize| -> f64 {
        let gain_of = |(other, now): (&Vec<f64>, &f64)| (now - squared_distance(other, &signatures[seed])).max(0.0);
        signatures.iter().zip(&distances).map(gain_of).sum()
    };
    let (best, _) = candidates.map(|seed| (seed, gain(seed))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(&signatures[best])
}

/// One cluster more, and then k-means.
fn with_one_more(signatures: &[Vec<f64>], clusters: &[Cluster]) -> Vec<Cluster> {
    let mut centres = centres_of(clusters);
    let seed = best_seed(signatures, &centres).cloned();
    centres.extend(seed);
    for _ in 1..ROUNDS {
        let moved = centres_of(&regrouped(signatures, &centres));
        if moved == centres {
            break;
        }
        centres = moved;
    }
    regrouped(signatures, &centres)
}

fn are_distinct(clusters: &[Cluster]) -> bool {
    let all: usize = clusters.iter().map(|cluster| cluster.members).sum();
    let cosine = |a: &[f64], b: &[f64]| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
    clusters.iter().enumerate().all(|(index, cluster)| {
        let stands_apart =
            clusters[..index].iter().all(|other| cosine(&cluster.centre, &other.centre) < GREATEST_COSINE);
        stands_apart && cluster.members as f64 >= LEAST_SHARE * all as f64
    })
}

/// The typical signature of each kind, the commonest first. There are `count` kinds where there are so many
/// signatures, or without a count as many as are distinct.
pub fn centres(signatures: &[Vec<f64>], count: Option<usize>) -> Vec<Vec<f64>> {
    let mut clusters = Vec::new();
    let mut chosen = Vec::new();
    for _ in 0..count.unwrap_or(MOST_UNASKED) {
        clusters = with_one_more(signatures, &clusters);
        if count.is_some() || are_distinct(&clusters) {
            chosen = centres_of(&clusters);
        }
    }
    chosen
}

/// Gives each changed pixel its kind.
pub struct Classifier {
    /// Gives the differences whose squares sum to Z.
    pub differences: Affine,
    pub centres: Vec<Vec<f64>>,
    pub limit: f64,
}

impl Classifier {
    /// How many pixels of the change map a pixel's kind depends on, each way.
    pub const RADIUS: usize = 1;

    /// The memory that it takes for each pixel of a chunk in which all have changed.
    pub fn bytes_per_pixel(&self) -> usize {
        size_of::<f64>() * (self.differences.shift.len() + self.differences.outputs() + 2)
    }

    /// Copies a change map into `kinds`, with each changed pixel's kind from 1. That is judged by the mean of the
    /// changed pixels around, so that noise does not speckle a patch with several kinds.
    pub fn classify(&self, chunk: &Chunk, map: &[u8], kinds: &mut [u8]) {
        kinds.copy_from_slice(map);
        let changed: Vec<usize> = memchr::memchr_iter(CHANGED, map).collect();
        if self.centres.len() < 2 || changed.is_empty() {
            return;
        }
        let differences = self.differences.scores(&gathered(chunk, &changed, &mut Buffer::default()));
        let mut index_of = vec![0; map.len()];
        for (index, &pixel) in changed.iter().enumerate() {
            index_of[pixel] = index as u32;
        }
        let image = Window::whole(chunk.window.width, chunk.window.height);
        let mut neighbours = Vec::new();
        let mut signature = vec![0.0; differences.len()];
        for &pixel in &changed {
            let own = Window { x: pixel % image.width, y: pixel / image.width, width: 1, height: 1 };
            let around = own.grown(Self::RADIUS, Self::RADIUS, image);
            neighbours.clear();
            for y in around.rows() {
                let row = around.columns().map(|x| image.index(x, y));
                neighbours.extend(row.filter(|&other| map[other] == CHANGED).map(|other| index_of[other] as usize));
            }
            for (mean, values) in signature.iter_mut().zip(&differences) {
                *mean = neighbours.iter().map(|&index| values[index]).sum::<f64>() / neighbours.len() as f64;
            }
            to_signature(&mut signature, self.limit);
            kinds[pixel] = CHANGED + nearest(&self.centres, &signature).0 as u8;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lone_pixel_does_not_take_a_kind_from_a_patch() {
        let [first, second, lone] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vec::from);
        let signatures = [vec![first; 100], vec![second.clone(); 64], vec![lone]].concat();
        for count in [Some(2), None] {
            let centres = super::centres(&signatures, count);
            assert_eq!(centres.len(), 2);
            assert!(super::squared_distance(&centres[1], &second) < 0.01);
        }
    }
}
