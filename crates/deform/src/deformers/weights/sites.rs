//! The sites that a map gives values to: a prim's points, or the roots of its strands.

use std::sync::Arc;

use glam::{DMat4, Vec3};
use primrow_bridge::geometry::Shape;
use primrow_groom::{Anchor, Primvar, Surface};
use primrow_scene::read::primvar::UV_NAMES;
use primrow_scene::schema::{hair, material, primvars};
use primrow_scene::{Array, Container, DataSource, Token};

use super::error::Error;
use crate::compare::{same, same_topology};
use crate::shared::upload::Upload;
use crate::shared::values::{self, Values};
use crate::transforms;

pub(super) struct Sites {
    pub data: Container,
    pub shape: Arc<Shape>,
    pub kind: Kind,
}

pub(super) enum Kind {
    Points,
    /// With their binding, if they are hair.
    Roots(Option<Binding>),
}

pub(super) struct Binding {
    pub anchors: Array<Anchor>,
    pub targets: Vec<Target>,
    /// Whether the map lies on a target, and so sees the anchors instead of the strands.
    pub is_map_on_target: bool,
}

pub(super) struct Target {
    pub data: Container,
    pub rest: Surface,
    /// From the space of `rest` to that of the prim that has the map.
    pub to_map: DMat4,
}

impl Sites {
    pub fn count(&self) -> usize {
        match (&self.kind, self.shape.curves()) {
            (Kind::Roots(_), Some(curves)) => curves.ranges().len(),
            _ => self.shape.point_count() as usize,
        }
    }

    /// Where the sites are at rest. `start` is the offset of the start time.
    pub fn positions(&self, start: f64) -> Result<Array<Vec3>, Error> {
        if let Some(Binding { anchors, targets, .. }) =
            self.binding().filter(|binding| binding.is_map_on_target)
        {
            let position = |&anchor: &Anchor| {
                let target = targets.get(anchor.target as usize)?;
                let at_rest = target.rest.position(anchor)?;
                Some(target.to_map.transform_point3(at_rest.as_dvec3()).as_vec3())
            };
            return Ok(anchors.iter().map(|anchor| position(anchor).unwrap_or_default()).collect());
        }
        let points: Array<Vec3> =
            self.rest().and_then(|rest| rest.get_at(start)).unwrap_or_default();
        let found = points.len();
        let count = self.shape.point_count();
        if found != count as usize {
            return Err(Error::RestCount { count, found });
        }
        Ok(self.roots().map_or(points.clone(), |roots| roots.map(|root| points[root]).collect()))
    }

    /// A primvar at each site. Hair that lacks it takes its targets'.
    pub fn primvar(&self, name: Token, offset: f64) -> Result<Values, Error> {
        let name = self.spelled(name);
        if let Some(binding) = self.binding_with(name) {
            return binding.primvar(name, offset);
        }
        let values = values::at_points(&self.data, &self.shape, name, offset)?;
        Ok(self.roots().and_then(|roots| values.pick(roots)).unwrap_or(values))
    }

    /// Whether both are the same sites, with the same `primvar` or, given none, the same positions.
    pub fn is_same(&self, other: &Self, primvar: Option<Token>) -> bool {
        let is_alike = match (&self.kind, &other.kind) {
            (Kind::Points, Kind::Points) | (Kind::Roots(None), Kind::Roots(None)) => true,
            (Kind::Roots(Some(a)), Kind::Roots(Some(b))) => a.is_same(b),
            _ => false,
        };
        let same_data = match primvar.map(|name| self.spelled(name)) {
            Some(name) => self
                .holders()
                .zip(other.holders())
                .all(|(a, b)| same(values::find(a, name), values::find(b, name))),
            None => same(self.rest(), other.rest()),
        };
        is_alike && same_data && same_topology(&self.shape, &other.shape)
    }

    /// Whether the primvar `name` is the same at every time.
    pub fn is_still(&self, name: Token) -> bool {
        self.holders().all(|data| values::is_still(data, data, name))
    }

    /// `name`, or where `st` is missing, what other exporters call it.
    fn spelled(&self, name: Token) -> Token {
        let exists = |&name: &Token| self.holders().any(|data| values::find(data, name).is_some());
        let others = UV_NAMES[1..].iter().copied().filter(|_| name == material::ST);
        [name].into_iter().chain(others.map(Token::new)).find(exists).unwrap_or(name)
    }

    fn holders(&self) -> impl Iterator<Item = &Container> {
        let targets = self.binding().into_iter().flat_map(|binding| &binding.targets);
        [&self.data].into_iter().chain(targets.map(|target| &target.data))
    }

    fn binding(&self) -> Option<&Binding> {
        if let Kind::Roots(binding) = &self.kind { binding.as_ref() } else { None }
    }

    fn binding_with(&self, name: Token) -> Option<&Binding> {
        self.binding()
            .filter(|binding| binding.is_map_on_target || values::find(&self.data, name).is_none())
    }

    fn rest(&self) -> Option<&DataSource> {
        let authored = self.data.get(hair::TARGET_REST).is_some_and(|rest| !rest.is_empty());
        self.data.source(if authored { hair::TARGET_REST } else { primvars::POINTS })
    }

    /// The point that stands for each strand, if the sites are roots.
    fn roots(&self) -> Option<impl Iterator<Item = usize>> {
        let curves = self.shape.curves().filter(|_| matches!(self.kind, Kind::Roots(_)))?;
        Some(curves.ranges().map(|points| points.start.min(self.shape.point_count() - 1) as usize))
    }
}

impl Binding {
    fn is_same(&self, other: &Self) -> bool {
        let is_close = |(a, b): (&Target, &Target)| transforms::is_close(a.to_map, b.to_map);
        Arc::ptr_eq(&self.anchors, &other.anchors)
            && self.is_map_on_target == other.is_map_on_target
            && self.targets.iter().zip(&other.targets).all(is_close)
    }

    fn primvar(&self, name: Token, offset: f64) -> Result<Values, Error> {
        let read = |target: &Target| Primvar::read_at(&target.rest, &target.data, name, offset);
        let primvars: Option<Vec<Primvar>> = self.targets.iter().map(read).collect();
        let primvars = primvars.ok_or(Error::TargetPrimvar(name))?;
        let at = |&anchor: &Anchor| {
            primvars.get(anchor.target as usize).map(|primvar| primvar.at(anchor))
        };
        let values = self
            .anchors
            .iter()
            .map(|anchor| at(anchor).filter(|value| value.is_finite()).unwrap_or_default());
        Ok(Values {
            width: 3,
            numbers: Upload::new(values.flat_map(|value| value.to_array()).collect::<Vec<_>>()),
        })
    }
}
