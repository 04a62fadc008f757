//! Runs naga over a source and its prelude, once for each page count.

use std::borrow::Cow;
use std::error::Error;

use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, ShaderStage, Span, TypeInner};

use super::prelude::prelude;
use super::{CompileError, Source, sample_mask};
use crate::shader::{Binding, Entry, PAGE_VARIANTS, Shader, Stage};

/// A source, parsed and validated for one page count.
struct Variant<'a> {
    source: &'a Source,
    module: Module,
    info: ModuleInfo,
    bindings: Vec<Binding>,
}

impl Source {
    pub fn compile(&self) -> Result<Shader, CompileError> {
        let variants: Vec<_> = PAGE_VARIANTS
            .iter()
            .map(|&pages| Variant::new(self, pages))
            .collect::<Result<_, _>>()?;
        let first = &variants[0];
        first.check_push_constants()?;

        let mut entries = Vec::new();
        for index in 0..first.module.entry_points.len() {
            let mut entry = first.entry(index)?;
            for (code, variant) in entry.variants.iter_mut().zip(&variants) {
                *code = Cow::Owned(variant.spirv(index)?);
            }
            entries.push(entry);
        }

        Ok(Shader {
            name: self.name().to_owned().into(),
            hash: self.hash(),
            bindings: first.bindings.clone().into(),
            entries: entries.into(),
        })
    }
}

impl<'a> Variant<'a> {
    fn new(source: &'a Source, pages: usize) -> Result<Self, CompileError> {
        let draws = source.text.contains("@vertex") || source.text.contains("@fragment");
        let mut text = source.text.clone();
        text.extend(source.records.iter().map(|record| record.declarations()));
        text += &prelude(pages, draws, source.text.contains("atomic_max_u64("));

        let line = |span: Span| span.location(&text).line_number as usize;
        let mut module = naga::front::wgsl::parse_str(&text).map_err(|error| {
            let lines: Vec<_> = error.labels().map(|(span, _)| line(span)).collect();
            let labels = error.labels().map(|(_, label)| label).filter(|label| !label.is_empty());
            let parts: Vec<_> =
                [error.message()].into_iter().chain(labels).chain(error.notes()).collect();
            source.error(&lines, parts.join("; "))
        })?;

        module.entry_points.retain(|entry| entry.name.starts_with(source.entry_prefix));

        // The prelude declares each page several times, which the check of bindings forbids.
        let flags = ValidationFlags::all() - ValidationFlags::BINDINGS;
        let validate = |module: &Module| {
            Validator::new(flags, Capabilities::all()).validate(module).map_err(|error| {
                // The last span is the innermost.
                let mut lines: Vec<_> = error.spans().map(|(span, _)| line(*span)).collect();
                lines.reverse();
                source.error(&lines, with_causes(error.as_inner()))
            })
        };

        // Compaction needs a valid module, and invalidates what validation found out.
        validate(&module)?;
        let bindings = declared_bindings(source, &module)?;
        naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
        let masks = sample_mask::make_arrays(&mut module);
        let info = validate(&module)?;
        masks.into_iter().for_each(|mask| mask.bind(&mut module));
        Ok(Self { source, module, info, bindings })
    }

    /// Describes an entry point, without its code.
    fn entry(&self, index: usize) -> Result<Entry, CompileError> {
        let entry = &self.module.entry_points[index];
        let stage = match entry.stage {
            ShaderStage::Compute => Stage::Compute,
            ShaderStage::Vertex => Stage::Vertex,
            ShaderStage::Fragment => Stage::Fragment,
            _ => {
                return Err(error_at(
                    self.source,
                    &entry.name,
                    "is not compute, vertex or fragment",
                ));
            }
        };

        let [width, height, depth] = entry.workgroup_size;
        let is_row = width >= 4 && width.is_power_of_two() && height == 1 && depth == 1;
        if stage == Stage::Compute && !is_row {
            let problem = "needs a workgroup size that is one power of two, 4 or more";
            return Err(error_at(self.source, &entry.name, problem));
        }

        let uses = self.info.get_entry_point(index);
        let writes = self.module.global_variables.iter().any(|(handle, global)| {
            matches!(global.space, AddressSpace::Storage { .. })
                && uses[handle].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)
        });
        if writes && stage != Stage::Compute {
            return Err(error_at(
                self.source,
                &entry.name,
                "writes the heap, which only kernels may do",
            ));
        }

        let name = entry.name.clone().into();
        Ok(Entry { name, stage, workgroup_size: width, variants: Default::default() })
    }

    fn spirv(&self, index: usize) -> Result<Vec<u8>, CompileError> {
        let entry = &self.module.entry_points[index];
        let mut names = self.module.global_variables.iter().flat_map(|(_, global)| &global.name);
        let zeroing = match names.any(|name| name.starts_with("uninit_")) {
            true => spv::ZeroInitializeWorkgroupMemoryMode::None,
            false => spv::ZeroInitializeWorkgroupMemoryMode::Polyfill,
        };
        let options = spv::Options {
            lang_version: (1, 3),
            flags: spv::WriterFlags::ADJUST_COORDINATE_SPACE | spv::WriterFlags::CLAMP_FRAG_DEPTH,
            // Clamping makes a wild address harmless without asking hosts for robust access.
            bounds_check_policies: BoundsCheckPolicies {
                index: BoundsCheckPolicy::Restrict,
                buffer: BoundsCheckPolicy::Restrict,
                image_load: BoundsCheckPolicy::Restrict,
                binding_array: BoundsCheckPolicy::Restrict,
            },
            force_loop_bounding: false,
            zero_initialize_workgroup_memory: zeroing,
            ..Default::default()
        };
        let selection =
            spv::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone() };

        let words = spv::write_vec(&self.module, &self.info, &options, Some(&selection))
            .map_err(|error| error_at(self.source, &entry.name, &with_causes(&error)))?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    /// Push constants follow WGSL's alignment, so a record used for them must need no padding.
    fn check_push_constants(&self) -> Result<(), CompileError> {
        let globals = self.module.global_variables.iter();
        for (_, global) in globals.filter(|(_, global)| global.space == AddressSpace::Immediate) {
            let ty = &self.module.types[global.ty];
            let mut records = self.source.records.iter();
            let record = records.find(|record| Some(&record.name) == ty.name.as_ref());
            let (Some(record), TypeInner::Struct { members, .. }) = (record, &ty.inner) else {
                continue;
            };

            let mut fields = record.fields().zip(members);
            if let Some(((field, _), _)) =
                fields.find(|((_, offset), member)| offset * 4 != member.offset as usize)
            {
                let message = format!("push constants have padding before `{field}`: reorder them");
                return Err(CompileError { file: record.file.clone(), line: record.line, message });
            }
        }
        Ok(())
    }
}

/// The bindings of group 1, whether or not they are used, so that shaders can share a set.
fn declared_bindings(source: &Source, module: &Module) -> Result<Vec<Binding>, CompileError> {
    let mut found = Vec::new();
    for (_, global) in module.global_variables.iter() {
        let name = global.name.as_deref().unwrap_or_default();
        let Some(binding) = global.binding.filter(|_| !name.starts_with("heap_")) else {
            continue;
        };
        let kind = match (binding.group, &module.types[global.ty].inner) {
            (1, TypeInner::Image { .. }) => Binding::Texture,
            (1, TypeInner::Sampler { .. }) => Binding::Sampler,
            _ => return Err(error_at(source, name, "is not a texture or sampler of group 1")),
        };
        found.push((binding.binding, kind, name));
    }

    found.sort_by_key(|&(binding, ..)| binding);
    match (0..).zip(&found).find(|(expected, (binding, ..))| expected != binding) {
        Some((expected, (.., name))) => {
            Err(error_at(source, name, &format!("must be binding {expected}: leave no gaps")))
        }
        None => Ok(found.into_iter().map(|(_, kind, _)| kind).collect()),
    }
}

/// An error at the declaration of the function or variable `name`.
fn error_at(source: &Source, name: &str, problem: &str) -> CompileError {
    let declarations = [format!("fn {name}("), format!(" {name}:")];
    let declares = |line: &str| declarations.iter().any(|text| line.contains(text));
    let line = source.text.lines().position(declares).map_or(0, |index| index + 1);
    source.error(&[line], format!("`{name}` {problem}"))
}

fn with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
