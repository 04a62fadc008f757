//! The first step: a coordinate for each site, worked out once, as things stand at the start time.

mod driver;
mod frames;
mod nearest;

use glam::{DMat4, DVec3, Vec2, Vec3};
use primrow_scene::schema::{self, curves, primvars, weights};
use primrow_scene::{Container, DataSource, Path, Prim, Token};
use rayon::prelude::*;

use self::frames::Frames;
use self::nearest::Nearest;
use super::error::{DriverError, Error};
use super::sites::Sites;
use crate::compare::same;
use crate::contract::Build;
use crate::transforms;

/// All that a mapping depends on, apart from the sites. Comparing two reads no array.
pub(super) struct Mapping {
    kind: Token,
    uvs: Option<Token>,
    up: Vec3,
    driver: Option<Driver>,
    start: f64,
}

struct Driver {
    path: Path,
    prim: Prim,
    to_sites: DMat4,
}

impl Mapping {
    /// Reads the mapping of `map`, for sites in the space of the prim at `space`.
    pub fn read(map: &Container, space: Path, cx: &mut Build<'_>) -> Result<Self, Error> {
        let start = cx.start_offset();
        let kind = map.get(weights::MAPPING).unwrap_or(weights::UV);
        let driver = match kind {
            weights::UV => None,
            weights::CURVE | weights::CURVE_SPACE | weights::SURFACE => {
                let path = map.get(weights::DRIVER).ok_or(Error::NoDriver(kind))?;
                let prim = cx.watch(path).ok_or(Error::Driver(path, DriverError::Missing))?;
                Some(Driver {
                    path,
                    prim: prim.into_owned(),
                    to_sites: cx.transform(path, space, start),
                })
            }
            _ => return Err(Error::UnknownMapping(kind)),
        };
        let uvs = map.get(weights::UVS).filter(|&name| name != Token::EMPTY);
        let up = map.get_at(weights::UP, start).filter(|up| up.is_finite()).unwrap_or(Vec3::Y);
        Ok(Self { kind, uvs, up, driver, start })
    }

    /// The primvar that is the coordinate, unless a driver gives it.
    pub fn primvar(&self) -> Option<Token> {
        self.driver.is_none().then(|| self.uvs.unwrap_or(schema::material::ST))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let drivers = match (&self.driver, &other.driver) {
            (Some(a), Some(b)) => a.is_same(b),
            (a, b) => a.is_none() && b.is_none(),
        };
        drivers && (self.kind, self.uvs, self.up) == (other.kind, other.uvs, other.up)
    }

    /// The coordinate of each site.
    pub fn map(&self, sites: &Sites) -> Result<Vec<Vec2>, Error> {
        let Some(Driver { path, prim, to_sites }) = &self.driver else {
            let uvs = sites.primvar(self.primvar().unwrap_or_default(), self.start)?;
            return Ok((0..sites.count())
                .map(|site| uvs.get(site).truncate().truncate())
                .collect());
        };
        let patches = match self.kind {
            weights::SURFACE => {
                driver::read_patch(prim, self.start, *to_sites).map(|patch| vec![patch])
            }
            _ => driver::read_curves(prim, self.start, *to_sites),
        };
        let patches = patches.map_err(|cause| Error::Driver(*path, cause))?;
        let up: DVec3 = to_sites.transform_vector3(self.up.as_dvec3());
        let framed = patches.iter().filter(|_| self.kind == weights::CURVE_SPACE);
        let frames: Vec<Frames> = framed.map(|curve| Frames::new(curve, up)).collect();

        let nearest = Nearest::new(&patches);
        let coordinate = |&point: &Vec3| {
            let (patch, found) = nearest.find(point);
            let v = frames
                .get(patch)
                .map_or(found.uv.y, |frames| frames.angle(found, point.as_dvec3()));
            Some(Vec2::new(found.uv.x as f32, v as f32))
                .filter(|uv| uv.is_finite())
                .unwrap_or_default()
        };
        Ok(sites.positions(self.start)?.par_iter().map(coordinate).collect())
    }
}

impl Driver {
    fn is_same(&self, other: &Self) -> bool {
        fn shape(prim: &Prim) -> [Option<&DataSource>; 3] {
            let data = &prim.data;
            [
                data.source(primvars::POINTS),
                data.source(curves::CURVES),
                data.source(schema::nurbs::NURBS),
            ]
        }
        self.prim.kind == other.prim.kind
            && transforms::is_close(self.to_sites, other.to_sites)
            && shape(&self.prim).into_iter().zip(shape(&other.prim)).all(|(a, b)| same(a, b))
    }
}
