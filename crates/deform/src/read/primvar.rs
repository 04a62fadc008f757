//! The primvars that deformers change along with the points.

use glam::{DMat3, DMat4, Vec3};
use primrow_bridge::geometry::{Interpolation, Normals};
use primrow_gpu::{Address, Gpu, Readback, Result};
use primrow_runtime::ShapeRow;
use primrow_scene::schema::primvars;
use primrow_scene::{Array, Container, Value};

use crate::display::{self, DisplayLink};
use crate::{Points, Upstream};

#[derive(Clone, Copy, Debug)]
enum Role {
    Normals,
    Colors,
    Widths,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct DevicePrimvar {
    role: Role,
    interpolation: Interpolation,
    address: Address,
    words: usize,
}

impl DevicePrimvar {
    /// Those of a prim after all its links. `drawn` is its row, if that shows these `points`.
    pub fn all(prim: &Upstream<'_>, points: &Points, drawn: Option<ShapeRow>) -> Vec<Self> {
        let channel = |role, name, interpolation| {
            let memory = points.channel_memory(name)?;
            let address = memory.address();
            let words = memory.words() as usize;
            Some(Self { role, interpolation, address, words })
        };
        let colors = channel(Role::Colors, display::colors(), Interpolation::Vertex);
        let widths = prim.link().and_then(DisplayLink::widths);
        let widths = widths.and_then(|rate| channel(Role::Widths, display::widths(), rate));
        let colors = colors.filter(|colors| colors.words == 3 * points.count as usize);
        [drawn.and_then(|row| Self::normals(prim, row)), colors, widths]
            .into_iter()
            .flatten()
            .collect()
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
                let turn = DMat3::from_mat4(crate::spaces::inverse(to_own_space)).transpose();
                let own = |normal: Vec3| (turn * normal.as_dvec3()).as_vec3().normalize_or(normal);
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
