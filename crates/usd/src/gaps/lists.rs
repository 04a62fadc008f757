//! Edits of lists, such as `prepend references` and `delete apiSchemas`.

use openusd::sdf::{ListOp, Value};

/// USD deletes first, and `openusd` last. They agree once no edit deletes what it also adds.
pub fn mend(value: &mut Value) {
    match value {
        Value::ReferenceListOp(edit) => delete_first(edit),
        Value::PayloadListOp(edit) => delete_first(edit),
        Value::PathListOp(edit) => delete_first(edit),
        Value::TokenListOp(edit) => delete_first(edit),
        Value::StringListOp(edit) => delete_first(edit),
        Value::Int64ListOp(edit) => delete_first(edit),
        _ => {}
    }
}

fn delete_first<T: Default + Clone + PartialEq>(edit: &mut ListOp<T>) {
    let mut deleted = std::mem::take(&mut edit.deleted_items);
    deleted.retain(|item| edit.iter().all(|added| added != item));
    edit.deleted_items = deleted;
}

/// A list after an edit. Editing takes quadratic time, so the first opinion is taken as it is.
pub fn edited<T: Default + Clone + PartialEq>(weaker: Vec<T>, edit: &ListOp<T>) -> Vec<T> {
    match edit.explicit || (weaker.is_empty() && edit.ordered_items.is_empty()) {
        true => edit.iter().cloned().collect(),
        false => edit.compose_over(&weaker),
    }
}
