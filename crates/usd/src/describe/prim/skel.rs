//! UsdSkel: skeletons with their animations, and the gprims that they deform.

use primrow_scene::schema::{primvars, skel, types};
use primrow_scene::{Array, Container, DataSource, Path, Token, Value};

use super::Describer;
use crate::compose::PrimView;
use crate::describe::place::Placed;
use crate::describe::rigs::places_in;
use crate::describe::sharing::Entries;
use crate::names::NAMES;
use crate::time::{Formula, Pose, Signal};

impl<'a> Describer<'a> {
    pub fn skeleton(&mut self, placed: &Placed, view: &PrimView<'a>, entries: &mut Entries) {
        let animation = self.animation(placed, view);
        let mut pose = Entries::new();
        match self.rigs.of(view, animation.as_ref()) {
            Ok(rig) => {
                let signal = |name| animation.as_ref().map_or(Signal::ABSENT, |it| it.signal(name));
                let animation = ["translations", "rotations", "scales"].map(signal);
                let transforms = self.computed(Formula::Pose(Box::new(Pose { rig, animation })));
                pose.extend(transforms.map(|source| (skel::SKINNING_TRANSFORMS.name(), source)));
            }
            Err(cause) => self.warn(format_args!("{cause}, so the skeleton moves nothing")),
        }
        if let Some(animation) = &animation {
            self.copy(animation, skel::BLEND_SHAPE_WEIGHTS.name(), &mut pose);
        }
        entries.push((skel::POSE.name(), pose.into_iter().collect::<Container>().into()));
    }

    fn animation(&mut self, skeleton: &Placed, view: &PrimView<'a>) -> Option<PrimView<'a>> {
        let scope = &skeleton.scope.skel;
        let path = scope.with(view).as_ref().unwrap_or(scope).animation?;
        let found = self.find(path).filter(|placed| placed.prim.kind == NAMES.skel_animation);
        if found.is_none() && view.prim.kind == types::SKELETON {
            self.warn(format_args!(
                "there is no SkelAnimation at {path}, so the rest pose is used"
            ));
        }
        found.map(|placed| self.view(placed))
    }

    /// Adds a gprim's binding, and takes the parts of it out of its primvars.
    #[inline]
    pub fn skinning(
        &mut self,
        placed: &Placed,
        view: &PrimView<'a>,
        all: &mut Entries,
        entries: &mut Entries,
    ) {
        if !placed.scope.skel.in_root {
            return;
        }
        let own = placed.scope.skel.with(view);
        let scope = own.as_ref().unwrap_or(&placed.scope.skel);
        let binding: Container = all.iter().cloned().collect();
        all.retain(|entry| !entry.0.as_str().starts_with("skel:"));
        let Some(path) = scope.skeleton else {
            if view.has_targets("skel:skeleton".into()) && own.is_none() {
                self.warn(
                    "it is not skinned, since it lacks SkelBindingAPI; add that to its apiSchemas",
                );
            }
            return;
        };
        let Some(skeleton) = self.find(path).filter(|placed| placed.prim.kind == types::SKELETON)
        else {
            return self.warn(format_args!("there is no Skeleton at {path}, so it is not skinned"));
        };

        let mut skinning = Entries::new();
        let skeleton_view = self.view(skeleton);
        let joints = skeleton_view.uniform::<Array<Token>>("joints").unwrap_or_default();
        let order = scope.joints.as_ref().map(|own| places_in(own, &joints));
        self.influences(&binding, order, &mut skinning);
        if let Some(animation) = self.animation(skeleton, &skeleton_view) {
            self.blend_shapes(view, &animation, &mut skinning);
        }
        if !skinning.is_empty() {
            skinning.push((skel::SKELETON.name(), path.into()));
            entries
                .push((skel::SKINNING.name(), skinning.into_iter().collect::<Container>().into()));
        }
    }

    fn influences(
        &mut self,
        binding: &Container,
        order: Option<Vec<Option<usize>>>,
        to: &mut Entries,
    ) {
        let primvar = |name: &str| binding.child(name.into())?.as_container();
        let (Some(indices), Some(weights)) =
            (primvar("skel:jointIndices"), primvar("skel:jointWeights"))
        else {
            return;
        };
        let is_sampled = |primvar: &Container| {
            matches!(primvar.source(primvars::VALUE), Some(DataSource::Sampled(_)))
        };
        if is_sampled(indices) || is_sampled(weights) {
            self.warn("its joint indices or weights change over time, but only the first are used");
        }
        let size = indices.get(primvars::ELEMENT_SIZE).unwrap_or(1);
        let (Some(mut indices), Some(weights)) =
            (flattened::<i32>(indices, size), flattened::<f32>(weights, size))
        else {
            return self.warn("its joint indices or weights can't be read, so it is not skinned");
        };
        if let Some(order) = order {
            // An index past the prim's own list stays out of range.
            let place = |&index: &i32| {
                order.get(index as usize).map_or(i32::MAX, |p| p.map_or(-1, |p| p as i32))
            };
            indices = indices.iter().map(place).collect();
        }
        to.push((skel::JOINT_INDICES.name(), indices.into()));
        to.push((skel::JOINT_WEIGHTS.name(), weights.into()));
        to.push((skel::INFLUENCES.name(), size.into()));

        let value = |name| primvar(name)?.source(primvars::VALUE).cloned();
        to.extend(
            value("skel:geomBindTransform").map(|bind| (skel::GEOM_BIND_TRANSFORM.name(), bind)),
        );
        let method = value("skel:skinningMethod").and_then(|method| method.get_at::<Token>(0.0));
        if method.is_some_and(|method| method.as_str() == "dualQuaternion") {
            self.warn("dual quaternion skinning is not supported, so linear skinning is used");
        }
    }

    fn blend_shapes(&mut self, view: &PrimView<'a>, animation: &PrimView<'a>, to: &mut Entries) {
        let names = view.uniform::<Array<Token>>("skel:blendShapes").unwrap_or_default();
        let targets = self.prim_targets(view, "skel:blendShapeTargets".into());
        if names.len() != targets.len() {
            return self.warn(
                "skel:blendShapes and skel:blendShapeTargets differ in length, and are ignored",
            );
        }
        let channels = places_in(
            &names,
            &animation.uniform::<Array<Token>>("blendShapes").unwrap_or_default(),
        );
        let shapes = targets
            .into_iter()
            .zip(channels)
            .filter_map(|(path, channel)| self.blend_shape(path, channel));
        let shapes: Vec<Container> = shapes.collect();
        if !shapes.is_empty() {
            to.push((skel::BLEND_SHAPES.name(), shapes.into()));
        }
    }

    fn blend_shape(&mut self, path: Path, channel: Option<usize>) -> Option<Container> {
        let Some(placed) = self.find(path).filter(|placed| placed.prim.kind == NAMES.blend_shape)
        else {
            self.warn(format_args!("there is no BlendShape at {path}, so it is ignored"));
            return None;
        };
        let view = self.view(placed);
        let mut shape = Entries::new();
        shape.extend(channel.map(|channel| (skel::CHANNEL.name(), (channel as i64).into())));
        self.copy(&view, skel::OFFSETS.name(), &mut shape);
        self.copy(&view, skel::POINT_INDICES.name(), &mut shape);

        let names = view.names().filter(|name| name.as_str().starts_with("inbetweens:"));
        let inbetween = |name| {
            let weight = view.setting(name, "weight")?.number()? as f32;
            let inbetween = Container::default().with(skel::WEIGHT, weight);
            Some(inbetween.with_source(skel::OFFSETS, self.source(&view, name)?))
        };
        let mut inbetweens: Vec<Container> = names.filter_map(inbetween).collect();
        let weight = |inbetween: &Container| inbetween.get(skel::WEIGHT).unwrap_or(0.0);
        inbetweens.sort_by(|a, b| weight(a).total_cmp(&weight(b)));
        if !inbetweens.is_empty() {
            shape.push((skel::INBETWEENS.name(), inbetweens.into()));
        }
        Some(shape.into_iter().collect())
    }
}

/// A primvar's values at the start, with its indices applied to elements of `size` values.
fn flattened<T: Copy>(primvar: &Container, size: i64) -> Option<Array<T>>
where
    Array<T>: primrow_scene::FromSource,
{
    let first =
        |source: &DataSource| source.get_at::<Value>(f64::NEG_INFINITY).map(DataSource::Value);
    let values: Array<T> = first(primvar.source(primvars::VALUE)?)?.get_at(0.0)?;
    let Some(indices) = primvar.source(primvars::INDICES) else { return Some(values) };
    let (indices, size): (Array<i32>, _) =
        (first(indices)?.get_at(0.0)?, usize::try_from(size).ok()?);
    let element = |&index: &i32| values.get((index as usize).checked_mul(size)?..)?.get(..size);
    let fits =
        indices.len().checked_mul(size)? <= crate::limits::expansion(values.len()) / size_of::<T>();
    fits.then(|| Some(indices.iter().map(element).collect::<Option<Vec<_>>>()?.concat().into()))?
}
