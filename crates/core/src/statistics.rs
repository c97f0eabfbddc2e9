//! The statistics of experiments.

use statrs::distribution::{ChiSquared, ContinuousCDF};

/// The visitors of one variant.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Sample {
    pub visitors: u64,
    pub converted: u64,
}

impl Sample {
    pub fn rate(self) -> Option<f64> {
        (self.visitors > 0).then(|| self.converted as f64 / self.visitors as f64)
    }
}

/// A variant against the control. A lift of 0.1 is a rate that is a tenth higher.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Comparison {
    /// `None`, like the upper end, where nobody in the control converted.
    pub lift: Option<f64>,
    pub low: f64,
    pub high: Option<f64>,
    pub p_value: f64,
    pub is_significant: bool,
}

fn chance_of_more(chi_squared: f64, freedom: usize) -> f64 {
    ChiSquared::new(freedom as f64).map_or(1.0, |distribution| distribution.sf(chi_squared))
}

/// The score test of "the variant's rate is `ratio` times the control's" (Koopman, 1984). At a
/// ratio of 1 it is the pooled z-test, so the interval and the p-value always agree.
fn p_value_of(ratio: f64, variant: Sample, control: Sample) -> f64 {
    let [x1, n1, x0, n0] =
        [variant.converted, variant.visitors, control.converted, control.visitors]
            .map(|count| count as f64);
    // The control's likeliest rate under that ratio is the smaller root of a quadratic.
    let (a, b, c) = (ratio * (n1 + n0), ratio * (n1 + x0) + x1 + n0, x1 + x0);
    let rate = 2.0 * c / (b + (b * b - 4.0 * a * c).max(0.0).sqrt());
    let variance = ratio * rate * ((1.0 - ratio * rate) / n1 + ratio * (1.0 - rate) / n0);
    let distance = x1 / n1 - ratio * x0 / n0;
    if variance > 0.0 { chance_of_more(distance * distance / variance, 1) } else { 1.0 }
}

/// Each of an experiment's `comparisons` gets its share of the error (Bonferroni), so that
/// `confidence` holds for them together. `None` without visitors on both sides and a conversion.
pub fn compare(
    variant: Sample,
    control: Sample,
    confidence: f64,
    comparisons: usize,
) -> Option<Comparison> {
    const FARTHEST: f64 = 1e15;
    let ratio = variant.rate()? / control.rate()?;
    if ratio.is_nan() {
        return None;
    }
    let p_value = |ratio| (p_value_of(ratio, variant, control) * comparisons as f64).min(1.0);
    let end_towards = |mut outside: f64| {
        let mut inside = ratio.clamp(1.0 / FARTHEST, FARTHEST);
        for _ in 0..64 {
            let middle = (inside * outside).sqrt();
            *if p_value(middle) < 1.0 - confidence { &mut outside } else { &mut inside } = middle;
        }
        inside - 1.0
    };
    Some(Comparison {
        lift: ratio.is_finite().then_some(ratio - 1.0),
        low: if ratio > 0.0 { end_towards(1.0 / FARTHEST) } else { -1.0 },
        high: ratio.is_finite().then(|| end_towards(FARTHEST)),
        p_value: p_value(1.0),
        is_significant: p_value(1.0) < 1.0 - confidence,
    })
}

/// How often an even assignment gives a split as uneven as this (Pearson's chi-squared test).
pub fn split_p_value(samples: &[Sample]) -> Option<f64> {
    let counts = samples.iter().map(|sample| sample.visitors as f64);
    let mean = counts.clone().sum::<f64>() / samples.len() as f64;
    let chi_squared = counts.map(|count| (count - mean).powi(2) / mean).sum();
    (mean > 0.0).then(|| chance_of_more(chi_squared, samples.len() - 1))
}
