//! A shape of which only the points changed.

use glam::Vec3;
use primrow_scene::schema::primvars;
use primrow_scene::{Array, Container, Locator, LocatorSet, Value};

use super::concave::PARALLEL_FROM;
use super::normals::smooth;
use super::{Bounds, Content, LOCATORS, Mesh, Normals, Shape, ShapeError, Topology};

/// `previous` with the points in `data`. Its topology and primvars are neither read nor hashed.
/// There is none if the new points don't fit them, which a whole read then explains.
pub(super) fn moved(previous: &Shape, data: &Container) -> Option<Shape> {
    let points = authored_points(data).ok()?;
    if points.len() != previous.point_count() as usize {
        return None;
    }
    // A primvar that is kept may be the points themselves.
    if previous.primvars().iter().any(|it| it.source == primvars::POINTS.locator().names()[1]) {
        return None;
    }
    let mut parts = previous.parts.clone();
    parts.bounds = Bounds::of(&points)?;
    parts.points = Some(match &mut parts.topology {
        Topology::Mesh(mesh) => {
            let points = triangulate_and_hash(mesh, points);
            if let Normals::Smooth(normals) = &mut mesh.normals {
                *normals = smooth(&mesh.faces, &points, data, Some(previous));
            }
            points
        }
        _ => Content::new(points),
    });
    Some(Shape::new(parts, previous.reads.clone()))
}

fn triangulate_and_hash(mesh: &mut Mesh, points: Array<Vec3>) -> Content<Vec3> {
    let is_large = mesh.faces.ranges().len() >= PARALLEL_FROM;
    let mut triangulate = || mesh.submeshes = mesh.faces.submeshes(Some(&points), mesh.by_corner);
    if !is_large {
        triangulate();
        return Content::new(points);
    }
    // This thread would only wait while others wake and look at the faces, so it hashes meanwhile.
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| triangulate());
        Content::new(points.clone())
    })
}

/// Whether a notice leaves alone all that a shape is read from, but for the points.
pub(crate) fn is_only_moved(dirtied: &LocatorSet) -> bool {
    let is_read = |dirty: &Locator| LOCATORS.iter().any(|read| read.intersects(*dirty));
    dirtied.iter().filter(is_read).all(|dirty| dirty == primvars::POINTS.locator())
}

pub(super) fn authored_points(data: &Container) -> Result<Array<Vec3>, ShapeError> {
    match data.source(primvars::POINTS).and_then(|source| source.get_at(0.0)) {
        None => Ok(Array::default()),
        Some(Value::Vec3s(points)) => Ok(points),
        Some(_) => Err(ShapeError::PointType),
    }
}
