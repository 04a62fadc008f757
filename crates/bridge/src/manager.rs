//! The owner of one kind of data.

use std::any::{Any, type_name};

use bevy_ecs::entity::Entity;
use primrow_scene::{LocatorSet, Token};

use crate::observer::ManagerSet;
use crate::{Apply, Payload, Pull};

/// When a manager has its turn: lower goes first, and equals go in the order they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority(pub i32);

impl Priority {
    /// World transforms are known once this has settled.
    pub const TRANSFORMS: Self = Self(0);
    /// Inherited visibility and purpose are known once this has settled.
    pub const VISIBILITY: Self = Self(100);
    /// Each gprim's authored shape.
    pub const GEOMETRY: Self = Self(200);
    /// For managers that mark prims [`Deformed`](crate::Deformed), and a good place for others.
    pub const DEFORMERS: Self = Self(300);
    /// Shapes get their ids.
    pub const SHAPES: Self = Self(400);
    /// Instancers become rows.
    pub const INSTANCERS: Self = Self(500);
    /// Materials bind last.
    pub const MATERIALS: Self = Self(1000);
}

/// What a manager wants to hear of, and when.
#[derive(Clone, Debug)]
pub struct Interest {
    pub(crate) priority: Priority,
    pub(crate) locators: LocatorSet,
    pub(crate) kinds: Option<Vec<Token>>,
    pub(crate) needs_world: bool,
}

impl Interest {
    /// Prims of any type, when they are added and when any of `locators` is dirtied.
    pub fn new(priority: Priority, locators: impl Into<LocatorSet>) -> Self {
        Self { priority, locators: locators.into(), kinds: None, needs_world: true }
    }

    /// Only prims of these types.
    #[must_use]
    pub fn only(self, kinds: &[Token]) -> Self {
        Self { kinds: Some(kinds.to_vec()), ..self }
    }

    /// Promises that [`Manager::pull`] doesn't read [`Pull::world`] for a prim that is new. The
    /// prims of a large load are then pulled while they are spawned, and see an empty world.
    #[must_use]
    pub fn without_world(self) -> Self {
        Self { needs_world: false, ..self }
    }

    pub(crate) fn accepts(&self, kind: Token) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }
}

/// Owns one kind of data in the world, and keeps it equal to the scene.
///
/// In each batch, all managers pull. Then, each in priority order, all hear of removals, all
/// apply, and all settle.
pub trait Manager: Any + Send + Sync {
    /// What is pulled for one prim.
    type Row: Send + 'static;

    /// Asked once, when the manager is added.
    fn interest(&self) -> Interest;

    /// Reads some hundreds of added or dirtied prims into `payload`. Calls run in parallel.
    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Self::Row>);

    /// Writes one payload that isn't empty into the world, and reports what changed.
    fn apply(&mut self, payload: Payload<Self::Row>, cx: &mut Apply<'_>);

    /// Writes all payloads of a batch, of which there is at least one, each in turn. Override this
    /// to share them out among threads.
    fn apply_all(&mut self, payloads: Vec<Payload<Self::Row>>, cx: &mut Apply<'_>) {
        payloads.into_iter().for_each(|payload| self.apply(payload, cx));
    }

    /// Hears of all prims that are about to be despawned, whatever their type.
    fn remove(&mut self, _entities: &[Entity], _cx: &mut Apply<'_>) {}

    /// Works out what depends on several prims. It runs in every batch, after every payload and
    /// after managers of lower priority have settled.
    fn settle(&mut self, _cx: &mut Apply<'_>) {}
}

/// A payload of some manager's type, with its number of rows.
pub(crate) struct AnyPayload {
    payload: Box<dyn Any + Send>,
    pub(crate) rows: usize,
}

/// A manager with its row type hidden. The calls are for each payload, never for each entity.
pub(crate) trait AnyManager: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn pull(&self, pull: &Pull<'_>) -> Option<AnyPayload>;
    fn apply(&mut self, payloads: Vec<AnyPayload>, cx: &mut Apply<'_>);
    fn remove(&mut self, entities: &[Entity], cx: &mut Apply<'_>);
    fn settle(&mut self, cx: &mut Apply<'_>);
}

impl<M: Manager> AnyManager for M {
    fn name(&self) -> &'static str {
        type_name::<M>()
    }

    fn pull(&self, pull: &Pull<'_>) -> Option<AnyPayload> {
        let mut payload = Payload::with_capacity(pull.len());
        Manager::pull(self, pull, &mut payload);
        let rows = payload.len();
        (rows > 0).then(|| AnyPayload { payload: Box::new(payload), rows })
    }

    fn apply(&mut self, payloads: Vec<AnyPayload>, cx: &mut Apply<'_>) {
        let typed =
            |any: AnyPayload| *any.payload.downcast().expect("a payload returns to who pulled it");
        if !payloads.is_empty() {
            self.apply_all(payloads.into_iter().map(typed).collect(), cx);
        }
    }

    fn remove(&mut self, entities: &[Entity], cx: &mut Apply<'_>) {
        Manager::remove(self, entities, cx);
    }

    fn settle(&mut self, cx: &mut Apply<'_>) {
        Manager::settle(self, cx);
    }
}

/// A manager that a bridge holds.
pub(crate) struct Registered {
    pub(crate) manager: Box<dyn AnyManager>,
    pub(crate) interest: Interest,
}

pub(crate) fn select(managers: &[Registered], wanted: impl Fn(&Interest) -> bool) -> ManagerSet {
    let chosen = managers.iter().enumerate().filter(|(_, registered)| wanted(&registered.interest));
    chosen.fold(0, |set, (index, _)| set | 1 << index)
}

pub(crate) fn members(set: ManagerSet) -> impl Iterator<Item = usize> {
    (0..(ManagerSet::BITS - set.leading_zeros()) as usize)
        .filter(move |index| set >> index & 1 == 1)
}
