//! Reads the arrays of a file. The `gltf` crate's own readers panic on a damaged one.

use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};

use super::document::{Document, Fault, Result};

/// Elements of `width` numbers each.
#[derive(Clone)]
pub struct Numbers {
    pub width: usize,
    pub values: Vec<f64>,
}

impl Numbers {
    pub fn count(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn elements(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks_exact(self.width)
    }

    /// The elements at `indices`, which must be in range.
    pub fn gather(&self, indices: &[i32]) -> Self {
        let element = |&index: &i32| &self.values[index as usize * self.width..][..self.width];
        Self { width: self.width, values: indices.iter().flat_map(element).copied().collect() }
    }
}

/// How elements lie in a buffer view.
#[derive(Clone, Copy)]
struct Layout {
    component: ComponentType,
    is_normalized: bool,
    width: usize,
}

impl Document<'_> {
    /// An accessor whose elements have one of `widths`.
    pub fn numbers(&self, index: Index<Accessor>, widths: &[usize]) -> Result<Numbers> {
        let fault = |what| Fault::Part("accessor", index.value(), what);
        let accessor = self.get("accessor", index)?;
        let (Valid(GenericComponentType(component)), Valid(shape)) =
            (accessor.component_type, accessor.type_)
        else {
            return Err(fault("has an unknown type"));
        };
        let width = shape.multiplicity();
        if !widths.contains(&width) {
            return Err(fault("has the wrong type for its use"));
        }
        let count = usize::try_from(accessor.count.0).unwrap_or(usize::MAX);
        self.budget.spend(count, width * size_of::<f64>())?;

        let layout = Layout { component, is_normalized: accessor.normalized, width };
        let read = |layout: Layout, view, offset, count| {
            let (bytes, stride) = self.view(view)?;
            layout.read(bytes, offset, stride, count).ok_or(fault("ends past its buffer view"))
        };
        let mut values = match accessor.buffer_view {
            Some(view) => read(layout, view, accessor.byte_offset.unwrap_or_default().0, count)?,
            None => vec![0.0; count * width],
        };

        if let Some(sparse) = &accessor.sparse {
            let Valid(IndexComponentType(component)) = sparse.indices.component_type else {
                return Err(fault("has an unknown type"));
            };
            let changed = sparse.count.0.min(count as u64) as usize;
            let of_indices = Layout { component, is_normalized: false, width: 1 };
            let indices = read(
                of_indices,
                sparse.indices.buffer_view,
                sparse.indices.byte_offset.0,
                changed,
            )?;
            let others =
                read(layout, sparse.values.buffer_view, sparse.values.byte_offset.0, changed)?;
            for (&index, other) in indices.iter().zip(others.chunks_exact(width)) {
                let element = values.chunks_exact_mut(width).nth(index as usize);
                element.ok_or(fault("has a sparse index past its end"))?.copy_from_slice(other);
            }
        }
        match values.iter().all(|value| value.is_finite()) {
            true => Ok(Numbers { width, values }),
            false => Err(fault("holds a number that is not finite")),
        }
    }
}

impl Layout {
    fn read(
        self,
        bytes: &[u8],
        offset: u64,
        stride: Option<usize>,
        count: usize,
    ) -> Option<Vec<f64>> {
        let size = self.component.size();
        let stride = stride.unwrap_or(0).max(size * self.width);
        let bytes = bytes.get(usize::try_from(offset).ok()?..)?;
        let mut values = Vec::new();
        for index in 0..count {
            let element = bytes.get(index.checked_mul(stride)?..)?.get(..size * self.width)?;
            values.extend(element.chunks_exact(size).map(|value| self.number(value)));
        }
        Some(values)
    }

    fn number(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
        let (value, greatest): (f64, f64) = match self.component {
            ComponentType::F32 => return f32::from_bits(bits).into(),
            ComponentType::I8 => ((bits as i8).into(), i8::MAX.into()),
            ComponentType::U8 => (bits.into(), u8::MAX.into()),
            ComponentType::I16 => ((bits as i16).into(), i16::MAX.into()),
            ComponentType::U16 => (bits.into(), u16::MAX.into()),
            ComponentType::U32 => (bits.into(), u32::MAX.into()),
        };
        if self.is_normalized { (value / greatest).max(-1.0) } else { value }
    }
}
