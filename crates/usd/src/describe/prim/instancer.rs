//! Point instancers and native instances.

use std::sync::Arc;

use primrow_scene::schema::{instancer, primvars};
use primrow_scene::{Container, Path, Value};

use super::Describer;
use crate::compose::PrimView;
use crate::datum::Datum;
use crate::describe::place::Placed;
use crate::describe::primvars::is_tint;
use crate::describe::sharing::Entries;
use crate::layer::ListEdit;
use crate::time::{Formula, InstanceArray, Motion, Signal};

impl<'a> Describer<'a> {
    pub fn native_instance(
        &mut self,
        placed: &Placed,
        view: &PrimView<'a>,
        prototype: Path,
        entries: &mut Entries,
    ) {
        entries.push((instancer::INSTANCE_OF.name(), prototype.into()));
        let mut all = self.primvars(view, &placed.scope.primvars);
        all.retain(|entry| is_tint(entry.0));
        if !all.is_empty() {
            entries.push((primvars::PRIMVARS.name(), self.sharing.container(&mut all).into()));
        }
    }

    pub fn point_instancer(&mut self, placed: &Placed, view: &PrimView<'a>, entries: &mut Entries) {
        let mut arrays = Entries::new();
        let prototypes = self.prim_targets(view, instancer::PROTOTYPES.name());
        arrays.push((instancer::PROTOTYPES.name(), prototypes.into()));
        self.copy(view, instancer::PROTO_INDICES.name(), &mut arrays);
        self.copy(view, instancer::IDS.name(), &mut arrays);
        self.instance_transforms(view, &mut arrays);

        let invisible = view.signal("invisibleIds");
        let inactive = ListEdit::compose(view.prim.metadata().rev().map(|it| &it.inactive_ids));
        if invisible != Signal::ABSENT || !inactive.is_empty() {
            let signals =
                [view.signal(instancer::PROTO_INDICES.name()), view.signal("ids"), invisible];
            let mask = self.computed(Formula::Mask(Box::new(signals), inactive));
            arrays.extend(mask.map(|mask| (instancer::MASK.name(), mask)));
        }
        entries
            .push((instancer::INSTANCER.name(), arrays.into_iter().collect::<Container>().into()));

        let mut all = self.primvars(view, &placed.scope.primvars);
        entries.push((primvars::PRIMVARS.name(), self.sharing.container(&mut all).into()));
    }

    fn instance_transforms(&mut self, view: &PrimView<'a>, arrays: &mut Entries) {
        let singles = Some(view.signal("orientationsf")).filter(|signal| {
            matches!(&*signal.held_at(f64::MIN), Datum::Value(Value::Quats(first)) if !first.is_empty())
        });
        let orientations = singles.unwrap_or_else(|| view.signal("orientations"));
        let [positions, scales, velocities, accelerations, spins] =
            ["positions", "scales", "velocities", "accelerations", "angularVelocities"]
                .map(|name| view.signal(name));
        let has_rates = [&velocities, &spins].iter().any(|rates| rates.is_sampled());
        let signals = [positions, orientations, scales, velocities, accelerations, spins];
        let motion =
            Arc::new(Motion { signals, time_codes_per_second: self.cx.time_codes_per_second() });

        for (name, array) in [
            (instancer::POSITIONS.name(), InstanceArray::Positions),
            (instancer::ORIENTATIONS.name(), InstanceArray::Orientations),
            (instancer::SCALES.name(), InstanceArray::Scales),
        ] {
            let signal = &motion.signals[array as usize];
            let formula = match has_rates && signal.is_sampled() {
                true => Formula::Motion(motion.clone(), array),
                false => Formula::Attribute(signal.clone()),
            };
            arrays.extend(self.computed(formula).map(|source| (name, source)));
        }
    }
}
