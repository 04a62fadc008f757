//! A prim's own primvars.

use std::sync::Arc;

use primrow_scene::Container;
use primrow_scene::schema::primvars::{INTERPOLATION, NORMALS, VALUE, VERTEX, WIDTHS};

use super::Describer;
use crate::compose::PrimView;
use crate::describe::primvars::{Names, primvar};
use crate::describe::sharing::{Entries, Lent};
use crate::names::NAMES;
use crate::time::{Formula, InstanceArray, Motion, Signal};

impl<'a> Describer<'a> {
    /// A prim's own primvars, and then those of `inherited` that it lacks.
    pub fn primvars(&mut self, view: &PrimView<'a>, inherited: &Container) -> Entries {
        let mut all = Entries::new();
        for attribute in view.names() {
            let names =
                *self.primvar_names.entry(attribute).or_insert_with(|| Names::of(attribute));
            let Some(Names { primvar: name, indices }) = names else { continue };
            if let Some(mut entries) =
                primvar(view, attribute, indices, |name| self.lend(view, name))
            {
                all.push((name, self.sharing.container(&mut entries).into()));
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
            let source =
                all.iter().all(|entry| entry.0 != name).then(|| match name == NAMES.points {
                    true => self.points(view),
                    false => self.lend(view, name),
                });
            let Some(source) = source.flatten() else { continue };
            let interpolation = view.interpolation(name).unwrap_or(VERTEX);
            let mut entries =
                [(VALUE.name(), source), (INTERPOLATION.name(), interpolation.into())];
            all.push((name, self.sharing.container(&mut entries).into()));
        }
    }

    /// Between samples, points that have velocities follow those, as the instances of an instancer do.
    #[inline]
    fn points(&mut self, view: &PrimView<'a>) -> Option<Lent<'a>> {
        let velocities = view.attribute(NAMES.velocities).map(|attribute| attribute.signal());
        let Some(velocities) = velocities.filter(Signal::is_sampled) else {
            return self.lend(view, NAMES.points);
        };
        let [points, accelerations] = ["points", "accelerations"].map(|name| view.signal(name));
        if !points.is_sampled() {
            return self.lend(view, NAMES.points);
        }
        let signals =
            [points, Signal::ABSENT, Signal::ABSENT, velocities, accelerations, Signal::ABSENT];
        let motion = Motion { signals, time_codes_per_second: self.cx.time_codes_per_second() };
        self.computed(Formula::Motion(Arc::new(motion), InstanceArray::Positions)).map(Lent::Source)
    }
}
