//! Checks a module against the device and the descriptors that it is about to be given.
//!
//! A `Shader` says that a binding is an image, but not whether it is sampled or stored to. A driver
//! doesn't check, so this reads it from the SPIR-V.

use ash::vk::DescriptorType;
use foldhash::HashMap;
use spirv::{Capability, Decoration, Op};

use crate::error::ensure;
use crate::{Device, Error, Result};

const HEADER_WORDS: usize = 5;

/// The `Sampled` operand of an `OpTypeImage` that is used without a sampler.
const STORAGE: u32 = 2;

pub(super) fn check(
    device: &Device,
    entry: &str,
    code: &[u32],
    given: &[DescriptorType],
) -> Result<()> {
    let mut bindings = HashMap::default();
    // For each image type, and each pointer to one.
    let mut needs = HashMap::default();

    // SPIR-V has decorations before types, and types before their users.
    for (op, operands) in instructions(code) {
        match (op, operands) {
            (Op::Capability, &[wanted])
                if wanted == Capability::Int64Atomics as u32 && !device.has_int64_atomics() =>
            {
                return Err(Error::Unsupported(vec!["shaderBufferInt64Atomics".to_owned()]));
            }
            (Op::Decorate, &[id, kind, binding]) if kind == Decoration::Binding as u32 => {
                bindings.insert(id, binding);
            }
            (Op::TypeImage, &[id, _, _, _, _, _, STORAGE, ..]) => {
                needs.insert(id, DescriptorType::STORAGE_IMAGE);
            }
            (Op::TypeImage, &[id, ..]) => {
                needs.insert(id, DescriptorType::SAMPLED_IMAGE);
            }
            (Op::TypePointer, &[id, _, pointee]) => {
                needs.extend(needs.get(&pointee).map(|&kind| (id, kind)));
            }
            (Op::Variable, &[pointer, id, ..]) => {
                if let Some((kind, &binding)) = needs.get(&pointer).zip(bindings.get(&id)) {
                    let fits = given.get(binding as usize) == Some(kind);
                    ensure!(fits, "{entry} needs a {kind:?} at binding {binding}");
                }
            }
            (Op::Function, _) => break,
            _ => {}
        }
    }
    Ok(())
}

fn instructions(code: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    let mut rest = code.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        // An instruction's first word holds its length, above its opcode.
        let (first, operands) = rest.split_off(..(rest.first()? >> 16) as usize)?.split_first()?;
        Some((Op::from_u32(first & 0xffff).unwrap_or(Op::Nop), operands))
    })
}
