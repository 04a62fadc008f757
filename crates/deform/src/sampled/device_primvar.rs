//! The primvars that deformers change along with the points.

use glam::{DMat3, DMat4, Vec3};
use primrow_bridge::geometry::{Interpolation, Normals};
use primrow_gpu::{Address, Gpu, Readback, Result};
use primrow_runtime::ShapeRow;
use primrow_scene::schema::primvars;
use primrow_scene::{Array, Container, Value};

use crate::contract::{Channel, Points, Upstream};
use crate::transforms;

#[derive(Clone, Copy, Debug)]
enum Role {
    Normals,
    Colors,
    Widths,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DevicePrimvar {
    role: Role,
    interpolation: Interpolation,
    address: Address,
    words: usize,
}

impl DevicePrimvar {
    /// Those of a prim after all its links. `drawn` is its row, if that shows these `points`.
    pub fn all(prim: &Upstream<'_>, points: &Points, drawn: Option<ShapeRow>) -> Vec<Self> {
        let from_channel = |role, channel, interpolation| {
            let memory = points.memory_of(channel)?;
            let address = memory.address();
            let words = memory.words() as usize;
            Some(Self { role, interpolation, address, words })
        };
        let normals = drawn.and_then(|row| Self::normals(prim, row));
        let colors = from_channel(Role::Colors, Channel::Colors, Interpolation::Vertex)
            .filter(|colors| colors.words == 3 * points.count as usize);
        let widths = prim
            .widths()
            .and_then(|widths| from_channel(Role::Widths, Channel::Widths, widths.interpolation));
        [normals, colors, widths].into_iter().flatten().collect()
    }

    fn normals(prim: &Upstream<'_>, row: ShapeRow) -> Option<Self> {
        let mesh = prim.shape.mesh()?;
        let Normals::Authored(normals) = &mesh.normals else { return None };
        let count = match normals.interpolation {
            Interpolation::Constant => 1,
            Interpolation::Uniform => mesh.faces.ranges().len(),
            Interpolation::FaceVarying => mesh.faces.corner_points().len(),
            Interpolation::Varying | Interpolation::Vertex => row.point_count as usize,
        };
        let interpolation = normals.interpolation;
        let address = row.normals;
        (address != 0).then_some(Self {
            role: Role::Normals,
            interpolation,
            address,
            words: 3 * count,
        })
    }

    pub fn read(&self, gpu: &Gpu) -> Result<Readback<f32>> {
        gpu.read(self.address, self.words)
    }

    /// `data` with this primvar, given the `numbers` that were read.
    pub fn set_in(&self, data: &Container, numbers: &[f32], to_own_space: DMat4) -> Container {
        let vectors = || numbers.as_chunks().0.iter().copied().map(Vec3::from_array);
        let (field, values): (_, Value) = match self.role {
            Role::Widths => (primvars::WIDTHS, numbers.to_vec().into()),
            Role::Colors => (primvars::DISPLAY_COLOR, vectors().collect::<Array<_>>().into()),
            Role::Normals => {
                // Normals transform by the inverse transpose.
                let matrix = DMat3::from_mat4(transforms::inverse(to_own_space)).transpose();
                let own =
                    |normal: Vec3| (matrix * normal.as_dvec3()).as_vec3().normalize_or(normal);
                (primvars::NORMALS, vectors().map(own).collect::<Array<_>>().into())
            }
        };
        let interpolation = match self.interpolation {
            Interpolation::Constant => primvars::CONSTANT,
            Interpolation::Uniform => primvars::UNIFORM,
            Interpolation::Varying => primvars::VARYING,
            Interpolation::Vertex => primvars::VERTEX,
            Interpolation::FaceVarying => primvars::FACE_VARYING,
        };
        data.with(field, primvars::primvar(values, interpolation))
    }
}
