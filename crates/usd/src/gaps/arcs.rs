//! Puts a prim's or a layer's arcs into the forms in which `openusd` composes them as USD does.

use openusd::sdf::{LayerOffset, ListOp, Path, Value};

use crate::time::TimeMap;

pub fn mend(key: &str, value: &mut Value) {
    match value {
        Value::Token(name) if key == "defaultPrim" => *name = name.trim_start_matches('/').into(),
        Value::LayerOffsetVec(offsets) => offsets.iter_mut().for_each(forward),
        Value::ReferenceListOp(edit) => items(edit).for_each(|reference| {
            forward(&mut reference.layer_offset);
            // Nothing reads it, and not every value in it can be handed on.
            reference.custom_data.clear();
        }),
        Value::PayloadListOp(edit) => {
            items(edit).for_each(|payload| forward(payload.layer_offset.get_or_insert_default()));
        }
        _ => {}
    }
}

/// Text may give the class of the prim at `prim` as a relative path.
pub fn anchor(prim: &str, classes: &mut ListOp<Path>) {
    for class in items(classes).filter(|class| !class.is_abs()) {
        *class = Path::from(prim).strip_all_variant_selections().make_absolute(class);
    }
}

/// Left to `openusd`, an offset that is ignored would take the two layers' rates with it.
fn forward(layer: &mut LayerOffset) {
    if TimeMap::new(layer.offset, layer.scale) == TimeMap::IDENTITY {
        *layer = LayerOffset::default();
    }
}

fn items<T: Default + Clone + PartialEq>(edit: &mut ListOp<T>) -> impl Iterator<Item = &mut T> {
    let ListOp {
        explicit_items: explicit,
        added_items: added,
        prepended_items: prepended,
        appended_items: appended,
        deleted_items: deleted,
        ordered_items: ordered,
        ..
    } = edit;
    [explicit, added, prepended, appended, deleted, ordered].into_iter().flatten()
}
