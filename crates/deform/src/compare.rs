//! Comparisons that don't read an array which both sides share.

use std::sync::Arc;

use primrow_bridge::geometry::{Shape, Topology};
use primrow_scene::{Array, Container, DataSource, Value};

/// Whether two sources are known to give the same value at every time.
pub(crate) fn same(a: Option<&DataSource>, b: Option<&DataSource>) -> bool {
    use DataSource as Source;
    match (a, b) {
        (Some(Source::Container(a)), Some(Source::Container(b))) => same_container(a, b),
        (Some(Source::Vector(a)), Some(Source::Vector(b))) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(Some(a), Some(b)))
        }
        (Some(Source::Value(a)), Some(Source::Value(b))) => match (a, b) {
            (Value::Ints(a), Value::Ints(b)) => same_array(a, b),
            (Value::Floats(a), Value::Floats(b)) => same_array(a, b),
            (Value::Vec2s(a), Value::Vec2s(b)) => same_array(a, b),
            (Value::Vec3s(a), Value::Vec3s(b)) => same_array(a, b),
            (Value::Vec4s(a), Value::Vec4s(b)) => same_array(a, b),
            _ => a == b,
        },
        _ => a == b,
    }
}

pub(crate) fn same_container(a: &Container, b: &Container) -> bool {
    let is_shared = |(name, source)| same(Some(source), b.child(name));
    a.is(b) || (a.iter().len() == b.iter().len() && a.iter().all(is_shared))
}

/// Whether any leaf depends on time.
pub(crate) fn is_animated(source: &DataSource) -> bool {
    match source {
        DataSource::Value(_) => false,
        DataSource::Sampled(_) => true,
        DataSource::Container(inner) => inner.iter().any(|(_, source)| is_animated(source)),
        DataSource::Vector(all) => all.iter().any(is_animated),
    }
}

pub(crate) fn same_array<T: PartialEq>(a: &Array<T>, b: &Array<T>) -> bool {
    Arc::ptr_eq(a, b) || a == b
}

/// Whether both have the same points, faces or curves, wherever the points are.
pub(crate) fn same_topology(a: &Shape, b: &Shape) -> bool {
    a.point_count() == b.point_count()
        && match (a.topology(), b.topology()) {
            (Topology::Mesh(a), Topology::Mesh(b)) => {
                a.faces.starts() == b.faces.starts()
                    && a.faces.corner_points() == b.faces.corner_points()
            }
            (a, b) => a == b,
        }
}
