//! The arguments that several calls share, checked.

use std::path::PathBuf;

use primrow::bridge::Purpose;
use primrow::deform::Subdivision;
use primrow::gpu::Device;
use primrow::scene::{Path, Token};
use primrow::{OpenOptions, Setup};
use pyo3::prelude::*;

use crate::error::{failed, refused};

/// A prim, one of its variant sets, and a choice from it.
pub type Variant = (String, String, String);

/// The path of a prim, and what is wrong with it.
pub type Warning = (String, String);

/// Which file to open, and which part of it.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Opening {
    pub file: PathBuf,
    time: Option<f64>,
    variants: Vec<Variant>,
    mask: Vec<String>,
}

/// How a scene is kept on a device.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Residence {
    purposes: Vec<String>,
    refine: i64,
    allow_kernels: bool,
    device: Option<String>,
}

impl Opening {
    pub fn options(&self) -> PyResult<OpenOptions> {
        let mut options = OpenOptions::default();
        options.time = self.time.map(|time| finite("time", time)).transpose()?;
        options.variants = variants(&self.variants)?;
        options.mask = prims(&self.mask)?;
        Ok(options)
    }
}

impl Residence {
    pub fn setup(&self) -> PyResult<Setup> {
        let purpose = |name: &String| {
            let unknown = || refused(format!("{name:?} is not default, render, proxy or guide"));
            Purpose::named(Token::new(name)).ok_or_else(unknown)
        };
        let mut setup = Setup::default();
        setup.purposes = self.purposes.iter().map(purpose).collect::<PyResult<_>>()?;
        setup.refine = within("refine", self.refine, [0, Subdivision::MAX_LEVEL])?;
        setup.allow_kernels = self.allow_kernels;
        Ok(setup)
    }

    pub fn open_device(&self) -> PyResult<Device> {
        Device::open(self.device.as_deref()).map_err(failed)
    }
}

pub fn finite(name: &str, number: f64) -> PyResult<f64> {
    let wrong = || refused(format!("{name} must be a finite number"));
    number.is_finite().then_some(number).ok_or_else(wrong)
}

pub fn within(name: &str, number: i64, [least, most]: [u32; 2]) -> PyResult<u32> {
    let number = u32::try_from(number).ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| refused(format!("{name} must be from {least} to {most}")))
}

pub fn prim(text: &str) -> PyResult<Path> {
    let relative = || refused(format!("{text:?} is not the path of a prim: start it with a /"));
    text.starts_with('/').then(|| Path::new(text)).ok_or_else(relative)
}

pub fn prims(texts: &[String]) -> PyResult<Vec<Path>> {
    texts.iter().map(|text| prim(text)).collect()
}

pub fn variants(chosen: &[Variant]) -> PyResult<Vec<(Path, String, String)>> {
    chosen
        .iter()
        .map(|(path, set, choice)| Ok((prim(path)?, set.clone(), choice.clone())))
        .collect()
}
