//! A prim's own primvars.

use primrow_scene::Container;
use primrow_scene::schema::primvars::{INTERPOLATION, NORMALS, VALUE, VERTEX, WIDTHS};

use super::Describer;
use crate::compose::PrimView;
use crate::describe::primvars::{Names, primvar};
use crate::describe::sharing::Entries;
use crate::names::NAMES;

impl<'a> Describer<'a> {
    /// A prim's own primvars, and then those of `inherited` that it lacks.
    pub fn primvars(&mut self, view: &PrimView<'a>, inherited: &Container) -> Entries {
        let mut all = Entries::new();
        for attribute in view.names() {
            let names =
                *self.primvar_names.entry(attribute).or_insert_with(|| Names::of(attribute));
            let Some(Names { primvar: name, indices }) = names else { continue };
            if let Some(entries) = primvar(view, attribute, indices, |name| self.source(view, name))
            {
                all.push((name, self.sharing.container(entries).into()));
            }
        }
        let own = all.len();
        for (name, primvar) in inherited.iter() {
            if all[..own].iter().all(|entry| entry.0 != name) {
                all.push((name, primvar.clone()));
            }
        }
        all
    }

    /// Adds the attributes that count as primvars. A primvar of the same name wins, but for points.
    pub fn point_attributes(&mut self, view: &PrimView<'a>, all: &mut Entries) {
        all.retain(|entry| entry.0 != NAMES.points);
        for name in [NAMES.points, NORMALS.name(), WIDTHS.name()] {
            let source = all.iter().all(|entry| entry.0 != name).then(|| self.source(view, name));
            let Some(source) = source.flatten() else { continue };
            let interpolation = view.interpolation(name).unwrap_or(VERTEX);
            let entries = [(VALUE.name(), source), (INTERPOLATION.name(), interpolation.into())];
            all.push((name, self.sharing.container(entries.into_iter().collect()).into()));
        }
    }
}
