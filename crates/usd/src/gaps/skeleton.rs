//! What a stage is given in place of a layer: its prims and arcs, with no properties.
//!
//! A stage can't take a layer that is already read. It would parse every value again, twice for
//! the root, and from bytes that nothing has checked.

use std::io::{self, Cursor};

use openusd::sdf::{self, SpecType};
use openusd::usdc::CrateWriter;

use super::budget;
use super::twins::Twins;
use crate::layer::{Layer, SpecId, push_element};

/// How much of each layer a stage needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Enough to find the root's sublayers.
    Header,
    /// All prims but the root layer's [`Twins`].
    Distinct,
    Prims,
}

/// The skeleton as a binary layer.
pub fn skeleton(layer: &Layer, detail: Detail, twins: &Twins) -> io::Result<Vec<u8>> {
    let mut data = sdf::Data::new();
    add(&mut data, layer, layer.root(), &mut "/".into(), detail, twins);
    let mut bytes = Cursor::new(Vec::new());
    CrateWriter::write(&data, &mut bytes).map_err(io::Error::other)?;
    Ok(bytes.into_inner())
}

fn add(
    data: &mut sdf::Data,
    layer: &Layer,
    id: SpecId,
    path: &mut String,
    detail: Detail,
    twins: &Twins,
) {
    let spec = layer.spec(id);
    let kind = match spec.variant() {
        _ if id == layer.root() => SpecType::PseudoRoot,
        Some(_) => SpecType::Variant,
        None => SpecType::Prim,
    };
    let fields = data.create_spec(path.as_str().into(), kind);
    let metadata = spec.fields.metadata();
    metadata.structure().for_each(|(key, value)| fields.add(*key, value.clone()));
    if detail == Detail::Header {
        return;
    }
    if metadata.has_arcs {
        fields.remove("instanceable");
        fields.add("references", budget::marked(metadata.get("references")));
    }
    if kind == SpecType::Prim {
        fields.add("specifier", spec.fields.specifier);
    }
    let children = || layer.children(id).iter().filter(|&&child| !twins.has(child));
    if !layer.children(id).is_empty() {
        let names = children().map(|&child| layer.spec(child).name.as_str());
        fields.add("primChildren", sdf::Value::token_vec(names));
    }
    // A stage takes these, in this order, for the sets that the prim lists.
    let sets = match metadata.get("variantSetNames") {
        Some(sdf::Value::TokenListOp(sets)) => Some(sdf::Value::TokenVec(sets.flatten())),
        Some(sdf::Value::StringListOp(sets)) => Some(sdf::Value::token_vec(sets.flatten())),
        _ => None,
    };
    sets.into_iter().for_each(|sets| fields.add("variantSetChildren", sets));

    for &inner in children().chain(layer.variants(id)) {
        let length = push_element(path, layer.spec(inner).name);
        add(data, layer, inner, path, detail, twins);
        path.truncate(length);
    }
}
