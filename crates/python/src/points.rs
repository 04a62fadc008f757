//! One prim's deformed points, in the world.

use primrow::bridge::{InstanceRow, ShapeId};
use primrow::glam::Vec3;
use primrow::{Path, gpu};

use crate::session::Resident;

/// The points of each instance of `path` that is drawn, one instance after another; none if no
/// instance is. It reads back only that prim.
pub fn read(resident: &mut Resident, path: Path) -> gpu::Result<Option<Vec<[f64; 3]>>> {
    let Resident { runtime, submitter, .. } = resident;
    let gpu = runtime.gpu();
    let mut rows = Vec::new();
    if let Some(own) = runtime.outputs().and_then(|outputs| outputs.instance(path)) {
        let row = gpu.read::<InstanceRow>(own.address, 1)?;
        submitter.run(gpu)?;
        rows.extend_from_slice(row.get()?);
    }
    let instancers = runtime.bridge().instancers();
    let instances = instancers.paths().into_iter().zip(instancers.rows());
    rows.extend(instances.filter(|(gprim, _)| *gprim == path).map(|(_, row)| *row));

    // A hidden instance has no shape, and all the others have the same one.
    rows.retain(|row| row.shape != 0);
    let shape = rows.first().and_then(|row| ShapeId::new(row.shape));
    let Some(shape) = shape.map(|id| runtime.geometry().row(id)).filter(|it| it.points != 0) else {
        return Ok(None);
    };
    let points = gpu.read::<Vec3>(shape.points, shape.point_count as usize)?;
    submitter.run(gpu)?;
    let points = points.get()?;

    let mut all = Vec::with_capacity(rows.len() * points.len());
    for world in rows.iter().map(InstanceRow::transform) {
        all.extend(points.iter().map(|point| world.transform_point3(point.as_dvec3()).to_array()));
    }
    Ok(Some(all))
}
