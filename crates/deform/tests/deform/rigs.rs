//! Prims with deformers, and a way to read their weights.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use glam::{Vec2, Vec3};
use primrow_scene::schema::{primvars, rig, types};
use primrow_scene::{Array, Asset, DataSource, Locator, Prim, Token};

use crate::session::{Session, with};

/// Sets properties by their names in USD.
pub trait Author: Sized {
    fn set(self, name: &str, source: impl Into<DataSource>) -> Self;

    fn token(self, name: &str, token: &str) -> Self {
        self.set(name, Token::new(token))
    }

    fn deformers(self, list: &[&str]) -> Self {
        self.set(
            "primrow:deformers",
            list.iter().map(|&name| Token::new(name)).collect::<Array<_>>(),
        )
    }

    /// A ramp of values for the map `w`.
    fn ramp(self, positions: &[f32], values: &[f32]) -> Self {
        self.set("primrow:weights:w:positions", positions.to_vec())
            .set("primrow:weights:w:values", values.to_vec())
    }

    fn vertex(self, name: &str, values: impl Into<DataSource>) -> Self {
        self.set(&format!("primvars:{name}"), primvars::primvar(values, primvars::VERTEX))
    }
}

impl Author for Prim {
    fn set(self, name: &str, source: impl Into<DataSource>) -> Self {
        with(self, Locator::new(&name.replace(':', "/")), source)
    }
}

pub fn cloud(points: &[Vec3]) -> Prim {
    Prim::new(types::POINTS).with(primvars::POINTS, points)
}

/// Points that each rise along Z by the weight of their map `w`.
pub fn gauge(points: &[Vec3]) -> Prim {
    cloud(points)
        .with(primvars::NORMALS, primvars::primvar(vec![Vec3::Z], primvars::CONSTANT))
        .with(rig::DEFORMERS, [Token::new("displace:rise")])
        .token("primrow:displace:rise:weights", "w")
}

/// A gauge with a point at the origin for each of these coordinates.
pub fn gauge_at(uvs: &[Vec2]) -> Prim {
    gauge(&vec![Vec3::ZERO; uvs.len()]).vertex("st", uvs.to_vec())
}

impl Session {
    /// Adds a gauge as `/Gauge`, and reads its weights.
    pub fn weigh(&mut self, gauge: Prim) -> Vec<f64> {
        self.add("/Gauge", gauge);
        self.weights()
    }

    pub fn weights(&mut self) -> Vec<f64> {
        let rest = self.data("/Gauge").get(primvars::POINTS).unwrap();
        let risen = self.draw("/Gauge").shape.points.clone();
        risen.iter().zip(rest.iter()).map(|(risen, rest)| f64::from(risen.z - rest.z)).collect()
    }

    #[track_caller]
    pub fn assert_warns(&self, path: &str, cause: &str) {
        let warnings = self.warnings();
        let fits =
            |warning: &String| warning.starts_with(&format!("{path}: ")) && warning.contains(cause);
        assert!(matches!(&warnings[..], [only] if fits(only)), "{cause:?} is not in {warnings:?}");
    }
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance;
    let is_same = found.len() == expected.len() && found.iter().zip(expected).all(is_near);
    assert!(is_same, "{found:?}, not {expected:?}");
}

/// A file in a folder that lies in memory.
struct Stored(String, Arc<HashMap<String, Vec<u8>>>);

impl Asset for Stored {
    fn name(&self) -> &str {
        &self.0
    }

    fn version(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.1.get(&self.0))
    }

    fn read(&self) -> std::io::Result<Vec<u8>> {
        self.1.get(&self.0).cloned().ok_or(std::io::ErrorKind::NotFound.into())
    }

    fn sibling(&self, name: &str) -> Option<Arc<dyn Asset>> {
        self.1.contains_key(name).then(|| Arc::new(Self(name.into(), self.1.clone())) as _)
    }
}

/// The file `name` among `files`.
pub fn stored(name: &str, files: &[(&str, &[u8])]) -> Arc<dyn Asset> {
    let folder = files.iter().map(|&(name, bytes)| (name.to_owned(), bytes.to_vec())).collect();
    Arc::new(Stored(name.into(), Arc::new(folder)))
}
