//! Parsers for the values of flags.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use primrow::author;
use primrow::bridge::Purpose;
use primrow::glam::Vec3;
use primrow::scene::{Path, Token};

const MAX_SIDE: u32 = primrow::Shot::MAX_SIDE;

/// What a value should have been. `clap` puts the flag and the value before it.
#[derive(Debug, thiserror::Error)]
pub enum BadValue {
    #[error("it is not a finite number")]
    NotFinite,
    #[error("it is not a number from 1e-9 to 1e9")]
    NotPositive,
    #[error("it is not a number from 0 to 1")]
    NotShare,
    #[error("give a share such as 0.01, or a number of prims")]
    NotShareOrCount,
    #[error("give a number of 2 or more, or a range such as 8:24")]
    NotPointCounts,
    #[error("write three numbers from 0 to 1, as 0.4,0.2,0.1")]
    NotColor,
    #[error("write it as 1920x1080, with each side from 1 to {MAX_SIDE}")]
    NotSize,
    #[error("it is not default, render, proxy or guide")]
    NotPurpose,
    #[error("start it with a /")]
    NotAbsolute,
    #[error("write it as /Prim/Child")]
    NotPrim,
    #[error("write it as set=choice")]
    NotSelection,
    #[error("write it as /Prim:set=choice")]
    NotVariant,
    #[error("the name must end in .{}", .0.join(" or ."))]
    Extension(&'static [&'static str]),
}

type Result<T, E = BadValue> = std::result::Result<T, E>;

pub fn finite(text: &str) -> Result<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or(BadValue::NotFinite)
}

pub fn positive(text: &str) -> Result<f64> {
    text.parse().ok().filter(|number| (1e-9..=1e9).contains(number)).ok_or(BadValue::NotPositive)
}

pub fn share(text: &str) -> Result<f32> {
    text.parse().ok().filter(|number| (0.0..=1.0).contains(number)).ok_or(BadValue::NotShare)
}

pub fn share_or_count(text: &str) -> Result<f64> {
    finite(text).ok().filter(|&number| number >= 0.0).ok_or(BadValue::NotShareOrCount)
}

/// The points of each strand, as `P` or `P:MAX`.
pub fn point_counts(text: &str) -> Result<RangeInclusive<u32>> {
    let (least, most) = text.split_once(':').unwrap_or((text, text));
    match (least.parse(), most.parse()) {
        (Ok(least @ 2..), Ok(most)) if least <= most => Ok(least..=most),
        _ => Err(BadValue::NotPointCounts),
    }
}

pub fn color(text: &str) -> Result<Vec3> {
    let parts: Result<Vec<_>> = text.split(',').map(|part| share(part.trim())).collect();
    let parts = parts.ok().and_then(|parts| <[f32; 3]>::try_from(parts).ok());
    parts.map(Vec3::from).ok_or(BadValue::NotColor)
}

/// The width and the height of a picture.
pub fn size(text: &str) -> Result<[u32; 2]> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(w, h)| Some([side(w)?, side(h)?]));
    sides.ok_or(BadValue::NotSize)
}

pub fn purpose(text: &str) -> Result<Purpose> {
    Purpose::named(Token::new(text)).ok_or(BadValue::NotPurpose)
}

pub fn prim(text: &str) -> Result<Path> {
    text.starts_with('/').then(|| Path::new(text)).ok_or(BadValue::NotAbsolute)
}

/// A prim's path that may have blanks around it, as after a comma.
pub fn listed_prim(text: &str) -> Result<Path> {
    prim(text.trim()).or(Err(BadValue::NotPrim))
}

/// A variant set and a choice from it.
pub fn selection(text: &str) -> Result<(String, String)> {
    let parts = text.split_once('=').filter(|(set, _)| !set.is_empty());
    parts.map(|(set, choice)| (set.into(), choice.into())).ok_or(BadValue::NotSelection)
}

/// A prim, one of its variant sets, and a choice from it.
pub fn variant(text: &str) -> Result<(Path, String, String)> {
    let parts = || {
        let (path, rest) = text.split_once(':')?;
        let (set, choice) = selection(rest).ok()?;
        Some((listed_prim(path).ok()?, set, choice))
    };
    parts().ok_or(BadValue::NotVariant)
}

/// The name of a layer to write.
pub fn layer_name(text: &str) -> author::Result<PathBuf> {
    author::check_layer_name(text.as_ref()).map(|()| text.into())
}
